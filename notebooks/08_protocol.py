# %% [markdown]
# # A sealed bench
#
# The paper ends by saying that positive skill remains to be shown. A claim to have shown it is easy to make and
# easy to flatter, so this chapter first fixes the rules, then checks the bench itself, and only then reports a
# score.

# %% tags=["parameters"]
respondents = 0  # how many of the first respondents make the lot; 0 takes them all, as the protocol does

# %%
from mtlib.bench import Protocol
from mtlib.bench.registry import Registry, compare
from mtlib.bench.runner import rerun
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("08_protocol")
people = chapter.big_five()
protocol = Protocol(chapter.root / "book/protocol/protocol.toml")
run = rerun(protocol, people.take(slice(respondents or None)))
chapter.cite("bench", run.scores.records | {"seal": protocol.verified()})

# %% [markdown]
# ## The protocol
#
# One file, `book/protocol/protocol.toml`, says what an engine receives, how the people are split, how each
# family of questions is scored, and what it takes to pass. It was sealed by its SHA-256 and committed before
# the first scored run. The runner refuses a file that has changed, unless the change is sealed as a dated
# amendment with a reason.
#
# **People, not answers, are split.** The earlier half of the respondents, by order in the file, is the engine's
# history. The later half is scored, one case at a time and in order, so that an engine never sees a record
# later than the case at hand. Outcomes stay with the judge.
#
# **Every score is a skill** against the best of three null baselines, which know the items' popularity and
# nothing about the person. An engine may refuse a case by name, and the baseline's answer then stands. For a
# yes-or-no call this makes
#
# $$
# \text{skill} = \frac{\text{right departures} - \text{wrong departures}}{\text{the baseline's errors}},
# $$ (eq-call)
#
# so speaking and being wrong costs what speaking and being right earns.
#
# **What had been seen.** The thresholds were chosen with the whole Big Five file in view, and the protocol says
# so. The forecaster's settings were chosen on the earlier half alone; one amendment, made after the first run,
# is on record with its reason. This *development lot* is therefore a fair test of the fitted model, but not of
# our choice of thresholds. For that there is [a sealed lot](12_confirmation).
#
# ## The controls
#
# Before an engine is scored, four made-up ones must read as expected in every family, or the run is void. An
# *oracle* knows each outcome, and must score exactly one. A *coin* answers at random, and must score zero or
# less, within its interval. A *graded* control knows {const}`70%` of the outcomes, and must score about that.
# The *placebo* is the real engine given another case's answers (for a rule's rate, a shuffled history), and may
# score at most half of what the engine does.

# %%
families = {
    "Hidden answer": "bench.hidden_answer",
    "Cold start": "bench.cold_start",
    "Small history": "bench.small_history",
    "Yes-or-no call": "bench.call",
    "Count of ten": "bench.count_of_ten",
    "A rule's rate": "bench.rule_rate",
}
chapter.holds("every control reads as expected", run.scores.status != "void")
chapter.table(
    "tab-controls",
    "The skill of the four controls in each family.",
    families,
    {"Oracle": "oracle", "Coin": "coin", "Graded": "graded", "Placebo": "placebo"},
)

# %% [markdown]
# All of them do ({numref}`tab-controls`). The placebo scores below zero because confident forecasts about the
# wrong person are worse than none.
#
# ## The result
#
# The engine is the forecaster that [the next chapter](09_skill) describes. It must forecast one hidden answer
# from all the others; from only five; and after training on only {const}`250` people. It must make a yes-or-no
# call, or decline to. And it must give ranges, for how many of ten hidden answers are held and for a rule's
# rate in a fresh sample; the second is a beta-binomial, from people other than those who selected the rule.

# %%
chapter.holds("the engine passes in every family", run.scores.status == "passed")
least = {label: protocol.min_skill(name.removeprefix("bench."), "development") for label, name in families.items()}
chapter.table(
    "tab-bench",
    """The development lot. A call passes if its interval lies above zero, and a range if it covers within three points
    of what it states.""",
    {label + (f" (needs {{const}}`{least[label]}`)" if least[label] else ""): name for label, name in families.items()},
    {
        "Skill": "skill",
        "Interval": "ci:skill",
        "Refused": "refused:.1%",
        "{const}`80%` range": "coverage_80:.1%",
        "{const}`90%` range": "coverage_90:.1%",
    },
)

# %%
series = {
    reading.capitalize(): {label: chapter.records[f"{name}.{key}"] for label, name in families.items()}
    for reading, key in {"engine": "skill", "placebo": "placebo"}.items()
}
chapter.figure(
    "fig-bench",
    plots.dots(series, reference=("best baseline", 0), xlabel="Skill"),
    caption="In every family the engine beats the best baseline, and loses to it when given others' answers.",
    alt="Dot plot by family, with the engine to the right of zero and the placebo to the left",
)

# %% [markdown]
# The engine passes in every family ({numref}`tab-bench`, {numref}`fig-bench`). A count cannot fill a range
# exactly, so an outcome on a range's edge counts in part {cite:p}`czado`. The range for a count of ten allows
# for the correlation that is left between the hidden answers.
#
# Over all the probabilities served, sorted into ten equal classes, the calibration error is
# {ev}`bench.served.calibration_error:.4f`. A perfect forecaster would show {ev}`bench.served.floor:.4f` on the
# same cases by chance. The excess is {ev}`bench.served.excess:.4f`, against a limit of {const}`0.03`.
#
# ## The registry
#
# Each full run appends a line to a registry, with its commit and the hashes of the protocol, the lots and the
# judge's code. Building this page registers nothing. It reruns the lot, and checks the result against the
# latest registered run.

# %%
registered = Registry(protocol).runs("development")[-1]
try:
    agrees = all(abs(then - now) < 5e-4 for then, now in compare(registered, run.line).values())
except ValueError as refusal:
    agrees = False
    print(refusal)
chapter.holds("the rerun agrees with the registered run", agrees)

# %% [markdown]
# The two agree. [The manual](../book/manual/bench) shows how to put your own engine or survey on the bench.
