# %% [markdown]
# # The confirmation lot
#
# Every survey so far had been read before we set our thresholds. This chapter reports the one that had not. It
# was opened once, with the engine frozen and the thresholds sealed, and the result would have been published
# whatever it was.

# %% tags=["parameters"]
digits = 3

# %%
from mtlib.bench import Protocol
from mtlib.bench.registry import Registry
from mtlib.bench.runner import results
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("12_confirmation")
protocol = Protocol(chapter.root / "book/protocol/protocol.toml")
registry = Registry(protocol)
opened = registry.runs("confirmation")[0]
frozen = [line for line in registry.runs("development") if line["entry"] < opened["entry"]][-1]
confirmed, developed = results(protocol, opened), results(protocol, frozen)
chapter.cite("confirmation", confirmed)

# %% [markdown]
# ## The lot
#
# The lot is another file from {cite:t}`openpsychometrics`: answers to {const}`36` items on experiences in close
# relationships (ECR). Before the opening, only its header, its first row, its row count and its range of values
# had been looked at. Its thresholds are those of [the development lot](08_protocol), and so is its procedure:
# the engine is fitted on the earlier half of these people, and scored on the later half. What is being
# confirmed is the method, and not a model that was trained on the Big Five.
#
# Only the command `mtlib bench open` reads this file, and it registers the opening before it does. This page
# shows the committed result, and does not compute it again. Its numbers are the only ones in the book whose
# trust is *adjudicated*.
#
# ## The result

# %%
families = {
    "Hidden answer": "hidden_answer",
    "Cold start": "cold_start",
    "Small history": "small_history",
    "Yes-or-no call": "call",
    "Count of ten": "count_of_ten",
    "A rule's rate": "rule_rate",
}
chapter.holds("the lot was opened once", sum(line["event"] == "opening" for line in registry.entries()) == 1)
chapter.holds("every control and threshold was met", opened["status"] == "passed")
chapter.table(
    "tab-confirmation",
    "The confirmation lot, under the thresholds of {numref}`tab-bench`.",
    {label: f"confirmation.{name}" for label, name in families.items()},
    {
        "Skill": f"skill:.{digits}f",
        "Interval": f"ci:skill:.{digits}f",
        "Placebo": f"placebo:.{digits}f",
        "{const}`80%` range": "coverage_80:.1%",
        "{const}`90%` range": "coverage_90:.1%",
    },
)

# %%
series = {
    lot: {label: records[f"{name}.skill"] for label, name in families.items()}
    for lot, records in {"Confirmation lot": confirmed, "Development lot": developed}.items()
}
chapter.figure(
    "fig-confirmation",
    plots.dots(series, reference=("best baseline", 0), xlabel="Skill"),
    caption="The skill holds up on a survey that played no part in the design. Each lot has its own baselines.",
    alt="Dot plot of skill by family for both lots, all well above zero, with the confirmation lot level or higher",
)

# %% [markdown]
# Every control read as expected, and every family passed ({numref}`tab-confirmation`,
# {numref}`fig-confirmation`). Skill on a hidden answer is {ev}`confirmation.hidden_answer.skill`. The
# calibration excess is {ev}`confirmation.served.excess:.4f`.
#
# Two cautions go with this. The skills are higher than on the Big Five, but they are taken on other cases
# against other baselines, so they do not show a better engine; most likely these items repeat each other more.
# And the ranges for a rule's rate run narrow. They cover {ev}`confirmation.rule_rate.coverage_80:.1%` for a
# stated {const}`80%`, which is within the protocol's tolerance, but its interval of
# {ci}`confirmation.rule_rate.coverage_80:.1%` falls short of the stated figure.
