# %% [markdown]
# # Mining: popularity or association
#
# This chapter reproduces the paper's Table 1. The original rule finds pairs no better than chance, and the
# revised one finds the five factors. We then show why, and how far the result depends on two choices: the
# margin, and the number of people mined.

# %% tags=["parameters"]
seed = 1
sample_size = 250
margin = 0.10
trials = 5

# %%
from IPython.display import HTML

import mtlib
from mtlib.calibration import wilson
from mtlib.calibration.intervals import average
from mtlib.data import public, shuffled
from mtlib.evidence import compare
from mtlib.experiments import Trials
from mtlib.experiments.description import describe, rule_figures
from mtlib.experiments.trials import sample
from mtlib.mining import chance, recovery
from mtlib.mining.structure import within_factor
from mtlib.report import plots
from mtlib.report.chapter import Chapter
from mtlib.report.explorer import explorer

chapter = Chapter("03_mining")
people = chapter.big_five()
factors = public.factors("big5", people.items)
rules = {"rate_only": mtlib.RateOnly(), "bounded_lift": mtlib.BoundedLift(margin=margin)}
labels = {"rate_only": "Rate only", "bounded_lift": "Bounded lift"}

# %% [markdown]
# ## The two rules
#
# For an ordered pair $P \to Q$, let $s$ people hold both, let $r$ hold $P$ and oppose $Q$, and write
# $n = s + r$. *Rate only* keeps the pair when
#
# $$
# s \ge 3 \quad\text{and}\quad s / n \ge 0.6.
# $$ (eq-rate-only)
#
# *Bounded lift* also requires the lower end $L$ of the interval of {cite:t}`wilson` to clear the base rate of
# $Q$ by a margin $m$, which the paper sets to {const}`0.10`:
#
# $$
# L = \frac{s + z^2/2 - z\sqrt{sr/n + z^2/4}}{n + z^2} \;\ge\; b(Q) + m, \qquad z = 1.96.
# $$ (eq-bounded-lift)
#
# The base rate removes popularity. The bound removes luck: a pair seen in few people must be much cleaner than
# a pair seen in many ({numref}`fig-wilson`).

# %%
sizes = (5, 10, 20, 50, 100, 250, 1000)
bounds = {f"observed rate {rate}": {n: float(wilson(rate * n, n)[0]) for n in sizes} for rate in (1.0, 0.8, 0.6)}
ax = plots.curves(
    bounds,
    reference=("the bar for a base rate of 0.5", 0.5 + margin),
    xscale="log",
    xlabel="Holders of P who answered Q",
    ylabel="Wilson lower bound",
)
chapter.figure(
    "fig-wilson",
    ax,
    caption="A perfect record in five people counts for less than a good one in fifty.",
    alt="Three rising curves of the lower bound against sample size, each approaching its observed rate from below",
)

# %% [markdown]
# ## Table 1
#
# The paper does not say so, but its table is mined on {const}`250` of the respondents. Two of its columns come
# from trials of the whole system. Twelve installations each mine their own sample, and a bank keeps the pairs
# that two or more of them found. A young installation, which has seen six people, borrows those rules and meets
# {const}`400` strangers. One answer of each is hidden, and the installation guesses that it is held if a rule
# fires. *Covered* counts the guesses that only the bank could make, and their *lift* is their hit rate less
# their items' base rates.

# %%
mined = sample(people, sample_size, seed=seed)
runs = {
    name: Trials(people, rule=rule, trials=trials, sample_size=sample_size, seed=seed) for name, rule in rules.items()
}
for name, rule in rules.items():
    chapter.cite(f"t1.{name}", recovery(mined, rule=rule, factors=factors, drawn_from=people, seed=seed))
    chapter.cite(f"t1.{name}", runs[name].guesses().coverage())
    chapter.cite(f"t1.everyone.{name}", recovery(people, rule=rule, factors=factors, seed=seed))
chapter.cite("t1", {"people": describe(mined)["people"], "chance": chance(factors)})
chapter.table(
    "tab-mining",
    """The paper's Table 1, on {ev}`t1.people` people, and the same rules on all respondents. Chance is
    {ev}`t1.chance`. The base rate is that of the rules' consequents.""",
    {label: f"t1.{name}" for name, label in labels.items()}
    | {f"{label}, everyone": f"t1.everyone.{name}" for name, label in labels.items()},
    {
        "Rules": "rules",
        "Within factor": "within_factor",
        "Base rate": "consequent_base_rate",
        "Covered": "covered",
        "Lift": "marginal_lift:+.3f",
        "All guesses": "all_guesses",
    },
)

# %%
t1, old = chapter.records, runs["rate_only"]
chapter.cite("t1.change_in_rules", compare(t1["t1.bounded_lift.rules"], t1["t1.rate_only.rules"], by="change"))
chapter.cite("t1.times_chance", compare(t1["t1.bounded_lift.within_factor"], t1["t1.chance"], by="ratio"))
chapter.cite(
    "t1.lift_ratio", compare(t1["t1.bounded_lift.marginal_lift"], t1["t1.rate_only.marginal_lift"], by="ratio")
)
banks = [within_factor(bank.rules(), factors, mined_from=old.peers(k)) for k, bank in old.banks.items()]
chapter.cite("abstract.within_factor", average(banks))
chapter.holds("rate only is at about chance", abs(chapter["t1.rate_only.within_factor"] - chapter["t1.chance"]) < 0.03)
chapter.holds("bounded lift finds the factors", chapter["t1.times_chance"] > 3)
chapter.holds("coverage fell", chapter["t1.bounded_lift.all_guesses"] < chapter["t1.rate_only.all_guesses"])

# %% [markdown]
# The main finding holds ({numref}`tab-mining`). Rate only keeps {ev}`t1.rate_only.rules` rules, and they lie
# within a factor hardly more often than chance. Bounded lift changes the number of rules by
# {ev}`t1.change_in_rules:.0%`, and recovers the structure at {ev}`t1.times_chance:.1f` times chance. Its
# guesses have {ev}`t1.lift_ratio:.1f` times the lift.
#
# One of the paper's readings does not hold. It takes the rise in *covered* to mean that the revised rule speaks
# more often. But under rate only, six people already yield many local rules, whose guesses that column leaves
# out. Counting all guesses, coverage fell from {ev}`t1.rate_only.all_guesses` to
# {ev}`t1.bounded_lift.all_guesses`. The revised rule says less, and says it better.
#
# The paper's abstract gives the old rule {paper}`abstract.within_factor` where its table gives
# {paper}`t1.rate_only.within_factor`. The first is the rate of the pooled bank, which we measure at
# {ev}`abstract.within_factor`.
#
# ## What each rule sees

# %%
found = {name: mtlib.mine(mined, rule=rule) for name, rule in rules.items()}
for ax, name in zip(plots.panels(2, height=4.2), rules, strict=True):
    plots.item_map(found[name], factors, ax=ax, title=labels[name])
chapter.figure(
    "fig-maps",
    ax,
    caption="Rate only draws columns: a popular item follows from everything. Bounded lift keeps to the factors.",
    alt="Two item maps. The left is filled with vertical stripes; the right has sparse blocks along the diagonal",
)

# %%
rates = people.base_rates()
ax = plots.histograms(
    {labels[name]: rates[found[name].consequent] for name in ("bounded_lift", "rate_only")},
    reference=("mean of all items", rates.mean()),
    xlabel="Base rate of the consequent",
    ylabel="Share of rules",
)
chapter.figure(
    "fig-consequents",
    ax,
    caption="Rate only predicts what nearly everyone holds. Bounded lift favours items on which people differ.",
    alt="Two histograms of consequent base rates, with rate only lying almost wholly to the right of the mean",
)

# %% [markdown]
# {numref}`fig-maps` and {numref}`fig-consequents` show the cause. They also show a cost that the paper does not
# mention: the revised rule finds little in agreeableness and openness, where the popular items leave little
# room above the base rate.
#
# A sharper test needs no factor key. Shuffle each item's answers among the people: popularity is unchanged, and
# every association is gone.

# %%
null = shuffled(people, seed=seed)
for name, rule in rules.items():
    chapter.cite(f"null.{name}", recovery(null, rule=rule, resamples=50, seed=seed)["rules"])
chapter.holds("rate only keeps most rules", chapter["null.rate_only"] > 0.9 * chapter["t1.everyone.rate_only.rules"])

# %% [markdown]
# On all respondents, shuffled, rate only still keeps {ev}`null.rate_only` rules, against
# {ev}`t1.everyone.rate_only.rules` before. Bounded lift keeps {ev}`null.bounded_lift`.
#
# ## The margin and the sample size

# %%
by_margin = {
    m: recovery(mined, rule=mtlib.BoundedLift(margin=m), factors=factors, drawn_from=people, seed=seed)
    for m in (0.0, 0.05, 0.1, 0.15, 0.2)
}
by_size = {
    n: recovery(sample(people, n, seed=seed), rule=rules["bounded_lift"], factors=factors, drawn_from=people, seed=seed)
    for n in (100, 250, 1000, 4000, len(people))
}
within = [{setting: read["within_factor"] for setting, read in sweep.items()} for sweep in (by_margin, by_size)]
chapter.cite("sweep.margin", within[0])
chapter.cite("sweep.size", within[1])
wider = Trials(people, rule=mtlib.BoundedLift(margin=0.15), trials=trials, sample_size=sample_size, seed=seed)
chapter.cite("later", wider.guesses().coverage())
chapter.holds(
    "recovery is lower on everyone", chapter["sweep.size.250"] > chapter["t1.everyone.bounded_lift.within_factor"]
)

# %%
left, right = plots.panels(2, sharey=True)
level = ("chance", chance(factors))
plots.curves(
    {"Bounded lift": within[0]},
    reference=level,
    ax=left,
    xlabel="Margin",
    xticks=list(by_margin),
    ylabel="Within-factor rate",
)
plots.curves(
    {"Bounded lift": within[1]}, reference=level, ax=right, xlabel="People mined", xscale="log", ylim=(0, 1.02)
)
chapter.figure(
    "fig-sweeps",
    left,
    caption="""A small margin raises recovery, and a large sample lowers it. Bands hold {const}`95%` of fresh
    samples.""",
    alt="Two curves of the within-factor rate, rising with margin and falling with sample size, both far above chance",
)

# %% [markdown]
# More people give a *lower* score ({numref}`fig-sweeps`): on everyone,
# {ev}`t1.everyone.bounded_lift.within_factor`. The rule has not got worse. A tighter bound admits weaker
# associations, and many real but weak ones run across factors. So {ev}`t1.bounded_lift.within_factor` describes
# the rule at one sample size, and other samples of that size give {ci}`t1.bounded_lift.within_factor`.
#
# The margin trades coverage for lift in the same way. At {const}`0.15` the lift is
# {ev}`later.marginal_lift:+.3f`, on {ev}`later.covered` guesses. The paper chose its margin on the data that it
# then evaluated, though any margin here would have made its point.

# %%
sliders = {"sizes": [50, 100, 250, 500, 1000, 2500, 5000, len(people)], "margins": [m / 40 for m in range(13)]}
HTML(explorer(people, factors, **sliders, seed=seed))

# %% [markdown]
# ## The strongest rules

# %%
wording = public.wording()
strongest = mtlib.mine(people, rule=rules["bounded_lift"]).to_frame().nlargest(6, "lift")
rows = {}
for rank, (p, q) in enumerate(zip(strongest.antecedent, strongest.consequent, strict=True), 1):
    chapter.cite(f"strongest.{rank}", rule_figures(people, p, q, seed=seed))
    rows[f"{p} {wording.get(p, '')} → {q} {wording.get(q, '')}"] = f"strongest.{rank}"
chapter.table(
    "tab-strongest",
    "The rules of highest lift on all respondents.",
    rows,
    {"Rate": "rate", "Base": "base_rate", "Lift": "lift:+.3f"},
    corner="Those who hold → tend to hold",
)

# %% [markdown]
# The strongest rules join near-paraphrases ({numref}`tab-strongest`). That is how a personality test is
# written, and it is a reason not to expect such clean rules from data gathered in any other way.
