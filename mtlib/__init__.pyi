from ._errors import InputError as InputError
from .beliefs.installation import Installation as Installation
from .data.population import Population as Population
from .data.survey import read_survey as read_survey
from .evidence import Evidence as Evidence
from .mining.counts import count_pairs as count_pairs
from .mining.miner import mine as mine
from .mining.pooling import Bank as Bank
