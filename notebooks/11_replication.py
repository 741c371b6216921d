# %% [markdown]
# # Other instruments, other people
#
# The paper's lesson applies to its own revision, and to our forecaster: both were shaped on one data set. This
# chapter tries them, unchanged, on three other questionnaires and on a second population.

# %% tags=["parameters"]
seed = 1
margin = 0.10

# %%
import mtlib
from mtlib.data import public
from mtlib.experiments import held_out
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("11_replication")
surveys = {"SD3": "sd3", "HSQ": "hsq", "AS+SC+AD+DO": "assc", "Big Five, second population": "grit"}

# %% [markdown]
# ## The surveys
#
# All come from {cite:t}`openpsychometrics`, and use the same five-point scale. The Short Dark Triad (SD3) has
# three factors {cite:p}`sd3`. The Humor Styles Questionnaire (HSQ) has four {cite:p}`hsq`. AS+SC+AD+DO measures
# assertiveness, social confidence, adventurousness and dominance. The second population answered the fifty Big
# Five items as part of a survey on grit. Each gets the audit that [anyone's file can get](13_your_own_data).

# %%
quoted = [
    "data.people",
    "chance",
    "grouping.groups",
    "grouping.placed",
    "data.items",
    "held_out.skill",
    "held_out.excess",
]
quoted += [f"{rule}.{reading}" for rule in ("rate_only", "bounded_lift") for reading in ("rules", "within_factor")]
for name in surveys.values():
    try:
        people = public.load(name)
    except public.Unavailable:
        chapter.recorded(f"replication.{name}")
    else:
        audit = mtlib.audit(people, factors=public.factors(name, people.items), margin=margin, seed=seed)
        chapter.cite(f"replication.{name}", {key: audit.records[key] for key in quoted if key in audit.records})
rows = {label: f"replication.{name}" for label, name in surveys.items()}
chapter.table(
    "tab-replication",
    "Within-factor rates on four other surveys, with the number of rules under bounded lift.",
    rows,
    {
        "People": "data.people",
        "Chance": "chance",
        "Rate only": "rate_only.within_factor",
        "Bounded lift": "bounded_lift.within_factor",
        "Rules": "bounded_lift.rules",
    },
)

# %%
readings = {"Bounded lift": "bounded_lift.within_factor", "Rate only": "rate_only.within_factor", "Chance": "chance"}
series = {
    reading: {label: chapter.records[f"{prefix}.{key}"] for label, prefix in rows.items()}
    for reading, key in readings.items()
}
gain = {label: float(series["Bounded lift"][label]) - float(series["Chance"][label]) for label in rows}
chapter.holds("bounded lift is weak on SD3 alone", gain.pop("SD3") < 0.15 and min(gain.values()) > 0.4)
chapter.figure(
    "fig-replication",
    plots.dots(series, xlabel="Within-factor rate", xlim=(0, 1)),
    caption="Rate only stays near chance everywhere. Bounded lift finds the key everywhere but in SD3.",
    alt="Dot plot by survey, with bounded lift far above chance in three surveys and just above it in SD3",
)

# %% [markdown]
# ## Where bounded lift is weak
#
# The paper's finding replicates on three of the four ({numref}`tab-replication`, {numref}`fig-replication`). On
# SD3, bounded lift reaches only {ev}`replication.sd3.bounded_lift.within_factor`, where chance is
# {ev}`replication.sd3.chance`. A likely reason is that its three traits are themselves closely related, so that
# many true rules cross factors. The within-factor rate measures agreement with a key, and it suits only keys
# whose factors are distinct.
#
# ## The forecaster

# %%
chapter.holds(
    "skill is positive everywhere", all(chapter[f"{prefix}.held_out.skill"] > 0.2 for prefix in rows.values())
)
chapter.table(
    "tab-replicated-skill",
    """The forecaster, trained on half of each survey and scored on the rest; and the groups found without a key,
    with the items that they place right.""",
    rows,
    {
        "Skill": "held_out.skill",
        "Interval": "ci:held_out.skill",
        "Excess": "held_out.excess",
        "Groups": "grouping.groups",
        "Placed": "grouping.placed",
        "Items": "data.items",
    },
)

# %% [markdown]
# Skill is clearly positive on all four, SD3 included ({numref}`tab-replicated-skill`): a forecast does not care
# whether an association respects a key. Grouping travels less well. It splits AS+SC+AD+DO into
# {ev}`replication.assc.grouping.groups` groups where the key has four.
#
# The last test moves a trained forecaster. It is fitted on the paper's respondents, and scored on the second
# population against that population's own base rates.

# %%
try:
    first, second = public.load("big5"), public.load("grit")
except public.Unavailable:
    chapter.recorded("transfer")
else:
    chapter.cite("transfer", held_out(first, second, base_rates=second.base_rates(), seed=seed).scores)
chapter.holds("the skill survives the move", chapter["transfer.skill"] > 0.3)

# %% [markdown]
# Its skill there is {ev}`transfer.skill` ({ci}`transfer.skill`), with a calibration excess of
# {ev}`transfer.excess`. Both populations are volunteers on one website, so this is a short journey.
