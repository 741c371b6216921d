# %% [markdown]
# # Computational behaviour
#
# This chapter measures the paper's Tables 3 to 5 on the machine that built this page. The counts can be
# reproduced exactly. The timings cannot: the paper's come from other code on other hardware, and stand beside
# ours as **not comparable**. What carries over is how cost grows, and ratios within one run.

# %% tags=["parameters"]
seed = 0
people = 5000
items = 80

# %% tags=["timed"]
from mtlib.evidence import compare
from mtlib.experiments import scaling
from mtlib.experiments.timing import exponent
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("06_scaling")
columns = {
    "Pairs": "pairs",
    "Paper's s": "paper:seconds",
    "Bitmasks, s": "seconds:.3g",
    "µs a pair": "microseconds:.2f",
    "Kernel, s": "kernel:.4f",
}

# %% [markdown]
# ## Mining
#
# Mining must count, for each ordered pair of items, who holds both. We time three ways to do it. The paper
# began with *sets* of people, and moved to *bitmasks*, one bit a person. Our *kernel* gets all the counts from
# one matrix product. The slow ways are kept only for this chapter.

# %%
t3 = scaling.by_population([200, 1000, 4000, 10_000, 20_000], items=items, seed=seed)
for size, row in t3.loc["bitmasks"].iterrows():
    chapter.cite(f"t3.{size}", row.to_dict() | {"kernel": t3.seconds["kernel", size]})
chapter.table(
    "tab-people",
    "The paper's Table 3: mining as the population grows. The paper's seconds are not comparable with ours.",
    {f"{{const}}`{size:,}`": f"t3.{size}" for size in t3.loc["bitmasks"].index},
    columns,
    corner="People",
)

# %%
t4 = scaling.by_vocabulary(
    [40, 80, 160, 320], people=people, miners=["bitmasks", "kernel", "vocabulary walk"], seed=seed
)
for size, row in t4.loc["bitmasks"].iterrows():
    chapter.cite(f"t4.{size}", row.to_dict() | {"kernel": t4.seconds["kernel", size]})
widest = scaling.mining_population(people, 320, seed=seed)
chapter.cite("t4.merged", scaling.ordered_pairs(scaling.merged(widest, "Q1", "Q2")))
chapter.table(
    "tab-items",
    "The paper's Table 4: mining as the vocabulary grows. The paper's seconds are not comparable with ours.",
    {f"{{const}}`{size}`": f"t4.{size}" for size in t4.loc["bitmasks"].index},
    columns,
    corner="Items",
)

# %% [markdown]
# The last row of {numref}`tab-items` has {ev}`t4.320.pairs` pairs where the paper has {paper}`t4.320.pairs`.
# Taking two of our item names for one gives {ev}`t4.merged`, so two of the paper's names were evidently merged.

# %%
three = scaling.by_population([1000, 7000, 50_000], items=40, miners=["sets", "bitmasks", "kernel"], seed=seed).seconds
for size in (1000, 50_000):
    chapter.cite(f"sets.{size}.ratio", compare(three["sets", size], three["bitmasks", size], by="ratio"))
chapter.cite("sets.kernel_ratio", compare(three["bitmasks", 50_000], three["kernel", 50_000], by="ratio"))
slopes = {
    "people": {miner: exponent(three[miner]) for miner in ("kernel", "bitmasks", "sets")},
    "items": {miner: exponent(t4.seconds[miner]) for miner in ("kernel", "bitmasks", "vocabulary walk")},
}
for varied, fitted in slopes.items():
    chapter.cite(f"exponent.{varied}", {miner.replace(" ", "_"): slope for miner, slope in fitted.items()})

# %%
for ax, (varied, fitted), seconds in zip(plots.panels(2), slopes.items(), (three, t4.seconds), strict=True):
    series = {f"{miner}, slope {float(slope):.1f}": dict(seconds[miner]) for miner, slope in fitted.items()}
    plots.curves(series, ax=ax, xscale="log", yscale="log", xlabel=varied.capitalize(), ylabel="Seconds")
chapter.figure(
    "fig-mining-cost",
    ax,
    caption="Each design is cheaper than the last. Points are best times, and slopes are fitted to the logarithms.",
    alt="Two log-log plots of mining time against people and against items, with the kernel lowest in both",
)

# %% [markdown]
# Bitmasks beat sets {ev}`sets.1000.ratio:.0f` times over at {const}`1,000` people, and
# {ev}`sets.50000.ratio:.0f` times at {const}`50,000`; the paper has {paper}`sets.1000.ratio` and
# {paper}`sets.50000.ratio`. At the larger size our kernel is {ev}`sets.kernel_ratio:.1f` times faster again
# ({numref}`fig-mining-cost`). [The manual](../book/manual/speed) times it against other libraries.
#
# ## The sign of a cubic loop
#
# The paper describes a regression in which a walk over the vocabulary sat inside the loop over pairs. It says
# that the sign of this was a cost per pair that rose with the *population*. But that happens with no regression
# at all, as its own Table 3 shows, because longer bitmasks take longer to intersect. The true sign is a cost
# per pair that rises with the *vocabulary*.

# %%
cost = {
    "bitmasks_by_people": exponent(t3.microseconds["bitmasks"]),
    "bitmasks_by_items": exponent(t4.microseconds["bitmasks"]),
    "walk_by_items": exponent(t4.microseconds["vocabulary walk"]),
}
chapter.cite("per_pair", cost)
chapter.holds("cost a pair rises with population", chapter["per_pair.bitmasks_by_people"] > 0.1)
chapter.holds(
    "the walk shows in the vocabulary", chapter["per_pair.walk_by_items"] > chapter["per_pair.bitmasks_by_items"]
)

# %% [markdown]
# With the loop intact, cost per pair grows with the population at an exponent of
# {ev}`per_pair.bitmasks_by_people:.2f`, and with the vocabulary at {ev}`per_pair.bitmasks_by_items:.2f`.
# Putting the walk back raises the second to {ev}`per_pair.walk_by_items:.2f`.
#
# ## Forming beliefs
#
# An established installation spends its life in a steady state, where every candidate belief is already formed
# and a pass produces nothing. The old pass listed the whole store again for each subject and look-alike. We
# read the cost from the store's own counters, on {const}`400` entities.

# %%
home = scaling.steady_state(scaling.belief_population(400))
for when, design in {"before": "old", "after": "engine"}.items():
    work = scaling.store_work(home, design)
    chapter.cite("t5", {f"scans_{when}": work.scans, f"reads_{when}": work.reads})

# %% [markdown]
# Scans fall from {ev}`t5.scans_before` to {ev}`t5.scans_after`, and assertions read from {ev}`t5.reads_before`
# to {ev}`t5.reads_after`, exactly as the paper reports. Like the paper, we guard this with tests that assert
# counts and not time.

# %%
dense = scaling.by_entities([400, 900, 2000]).seconds
sparse = scaling.by_entities([8000], sparse=True, passes=["inverted index", "engine"]).seconds
names = {"old": "before", "inverted index": "after", "engine": "engine"}
for (design, size), seconds in [*dense.items(), *sparse.items()]:
    chapter.cite(f"t5.{size}.{names[design]}", seconds)
chapter.table(
    "tab-pass",
    """The paper's Table 5: seconds for one steady-state pass. Before and after are our plain-Python versions of its two
    designs. The paper's seconds are not comparable with ours.""",
    {"{const}`400`": "t5.400", "{const}`2,000`": "t5.2000", "{const}`8,000`, sparse": "t5.8000"},
    {
        "Paper, before": "paper:before",
        "Paper, after": "paper:after",
        "Before": "before:.2f",
        "After": "after:.2f",
        "Our engine": "engine:.3f",
    },
    corner="Entities",
)

# %%
slope = {design: exponent(dense[design]) for design in reversed(names)}
chapter.cite("exponent.entities", {names[design]: fitted for design, fitted in slope.items()})
series = {f"{design}, slope {float(fitted):.1f}": dict(dense[design]) for design, fitted in slope.items()}
ax = plots.curves(series, xscale="log", yscale="log", xlabel="Entities", ylabel="Seconds a pass")
chapter.figure(
    "fig-pass",
    ax,
    caption="The index lowers the cost of a dense pass but not its order of growth. Points are best times.",
    alt="Log-log plot of pass time against entities for three designs, with our engine far below the other two",
)

# %% [markdown]
# The indexed pass grows with an exponent of {ev}`exponent.entities.after:.1f` ({numref}`fig-pass`): where
# everyone shares a feature with everyone, an index has nothing to skip. Our engine also compares every pair of
# entities, in a matrix product, so it is quadratic too, though at these sizes its fixed costs hide that.
