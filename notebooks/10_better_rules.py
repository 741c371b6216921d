# %% [markdown]
# # Better rules
#
# Bounded lift stays the default, since it is the paper's rule. This chapter adds four options: rules about what
# people oppose, control of false discoveries, confirmation on other people, and finding the factors without a
# key.

# %% tags=["parameters"]
seed = 1
sample_size = 250
margin = 0.10
level = 0.05

# %%
import mtlib
from mtlib.calibration import mean
from mtlib.calibration.intervals import average
from mtlib.data import public, shuffled
from mtlib.experiments import halves
from mtlib.experiments.trials import sample
from mtlib.mining import FalseDiscovery, group_items, recovery
from mtlib.mining.grouping import correlations, grouping
from mtlib.mining.structure import within_factor
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("10_better_rules")
people = chapter.big_five()
factors = public.factors("big5", people.items)
rule, mined = mtlib.BoundedLift(margin=margin), sample(people, sample_size, seed=seed)

# %% [markdown]
# ## Opposition, and false discoveries
#
# The paper mines only from holding one item to holding another. But many items are worded in reverse, and
# someone who talks a lot is thereby likely to *oppose* being quiet. With `opposed=True`, "not $P$" and "not
# $Q$" are candidates too.
#
# Bounded lift also tests thousands of pairs, each at the same level. `FalseDiscovery` instead gives each pair a
# binomial test against its base rate, and limits the expected share of false rules by the method of
# {cite:t}`fdr`. It needs no margin, and so asks whether an association is real and not whether it is large.

# %%
options = {
    "default": {"rule": rule},
    "opposed": {"rule": rule, "opposed": True},
    "no_margin": {"rule": mtlib.BoundedLift(margin=0)},
    "fdr": {"rule": FalseDiscovery(level=level)},
}
for name, option in options.items():
    chapter.cite(f"options.{name}", recovery(mined, factors=factors, drawn_from=people, seed=seed, **option))
    nulls = [recovery(shuffled(mined, seed=seed + k), resamples=0, **option)["rules"].value for k in range(50)]
    chapter.cite(f"options.{name}.null", mean(nulls, people=range(50), unit="shuffles", parents=[mined.record]))
chapter.holds("opposition adds many rules", chapter["options.opposed.rules"] > 2 * chapter["options.default.rules"])
chapter.holds("the control removes false rules", chapter["options.fdr.null"] < chapter["options.no_margin.null"] / 5)
chapter.table(
    "tab-options",
    "Four ways to mine the sample of Table 1. The last column is the mean number of rules on shuffled answers.",
    {
        "Bounded lift": "options.default",
        "With opposition": "options.opposed",
        "Bounded lift, no margin": "options.no_margin",
        "False-discovery control": "options.fdr",
    },
    {"Rules": "rules", "Within factor": "within_factor", "Interval": "ci:within_factor", "False rules": "null:.2f"},
)

# %% [markdown]
# Opposition multiplies the rules at little cost in recovery. Dropping the margin lets false rules in, and
# controlling the discovery rate shuts them out again ({numref}`tab-options`).
#
# ## Confirmation on other people
#
# A rule is selected partly for its luck, so its lift in the sample that selected it is too high.
# `Rules.confirmed` tests each rule again on held-out people, and reports their figures. We repeat this on
# twenty pairs of samples.

# %%
lifts, before, after = {"selected": [], "held_out": []}, [], []
for k in range(20):
    first, second = halves(sample(people, 2 * sample_size, seed=seed + k), seed=seed)
    found = mtlib.mine(first, rule=rule)
    lifts["selected"].append(found.lift.mean())
    lifts["held_out"].append(found.confirmed(second, rule=lambda pairs: pairs.support >= 0).lift.mean())
    before.append(within_factor(found, factors, mined_from=first))
    after.append(within_factor(found.confirmed(second, rule=rule), factors, mined_from=second))
for name, values in lifts.items():
    chapter.cite(f"confirmed.{name}", mean(values, people=range(20), unit="samples", parents=[people.record]))
chapter.cite("confirmed", {"before": average(before), "after": average(after)})
chapter.holds("selection flatters the lift", chapter["confirmed.selected"] > chapter["confirmed.held_out"])

# %% [markdown]
# The mean lift is {ev}`confirmed.selected` where the rules were found, and {ev}`confirmed.held_out` on other
# people. Keeping only the rules that pass twice moves the within-factor rate from {ev}`confirmed.before` to
# {ev}`confirmed.after`.
#
# ## Factors without a key
#
# So far the key has come from the test's authors. To do without it, describe each item by the size of its
# correlation with every other, cluster those profiles, and take the number of groups that separates them best
# {cite:p}`silhouette`.

# %%
chapter.cite("groups", grouping(people, factors=factors))
small = [grouping(sample(people, sample_size, seed=seed + k), factors=factors)["placed"] for k in range(20)]
chapter.cite("groups.small", average(small, unit="samples"))
chapter.holds("the five factors are found", chapter["groups.groups"] == 5 and chapter["groups.placed"] >= 48)
ax = plots.correlation_map(correlations(people), people.items, group_items(people))
chapter.figure(
    "fig-groups",
    ax,
    caption="The items, ordered by groups that were found without the key. The blocks are the five factors.",
    alt="A heat map of item correlations with five blocks on the diagonal, labelled as found groups",
)

# %% [markdown]
# On all respondents this finds {ev}`groups.groups` groups, and places {ev}`groups.placed` of the fifty items as
# the key does ({numref}`fig-groups`). On samples of the size used in Table 1, it places {ev}`groups.small` on
# average. The method always returns groups, so it should be read only once the shuffled null has shown that
# there is structure to find.
