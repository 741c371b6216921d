# %% [markdown]
# # The respondents
#
# This chapter turns a public personality survey into the three states that the system knows, and shows the two
# things that make it a good test: its items differ widely in popularity, and its structure is known beforehand.
#
# The data are answers to an online Big Five test, given around 2012 by people who agreed to their use in
# research, and published by {cite:t}`openpsychometrics`.

# %% tags=["parameters"]
seed = 1
min_answers = 20

# %%
from mtlib.data import public
from mtlib.experiments.description import describe
from mtlib.mining import chance
from mtlib.mining.grouping import correlations
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("02_data")
everyone = chapter.big_five(min_answers=0)
people = everyone.with_answers(min_answers)
factors = public.factors("big5", people.items)

# %% [markdown]
# ## Three states
#
# Each item is a statement, rated from one to five. A four or five *holds* it, and a one or two *opposes* it. A
# three, or no answer, is a *silence*. A silence is not a no: it stays out of every rate, and it is the only
# place where the system may form an expectation.

# %%
facts = describe(people, seed=seed)
chapter.cite("collected", describe(everyone, seed=seed)["people"])
chapter.cite("respondents", facts.pop("people"))
chapter.cite("data", facts)

# %% [markdown]
# Over {ev}`data.items` items, {ev}`data.held:.0%` of stances hold, {ev}`data.opposed:.0%` oppose and
# {ev}`data.silent:.0%` are silent.
#
# ## Who is kept

# %%
if people.subject.stand_in:
    chapter.recorded("filter")
else:  # an even scale has no midpoint, so here a neutral answer counts as an answer
    as_worded = public.read(public.DATASETS["big5"], scale=(1, 6), min_answers=min_answers)
    chapter.cite("filter.as_worded", describe(as_worded, seed=seed)["people"])

# %% [markdown]
# The file has {ev}`collected` responses. The paper says that it drops those who answered fewer than twenty
# items, but that would keep {ev}`filter.as_worded`. Its count of {paper}`respondents` comes from asking for
# twenty *non-neutral* answers. We do the same, and keep {ev}`respondents`.
#
# ## Popularity
#
# An item's *base rate* is the share who hold it, among those who took a side:
#
# $$
# b(Q) = \frac{\text{holders}(Q)}{\text{holders}(Q) + \text{opposers}(Q)}.
# $$ (eq-base-rate)

# %%
rates = people.base_rates()
chapter.holds("about half of the items are above the threshold", 0.4 <= (rates >= 0.6).mean() <= 0.6)
ax = plots.histograms(
    {"items": rates}, reference=("threshold of the rate-only rule", 0.6), xlabel="Base rate", ylabel="Share of items"
)
chapter.figure(
    "fig-base-rates",
    ax,
    caption="About half of the items are popular enough to pass the rate-only test unaided.",
    alt="Histogram of item base rates, spread from near zero to near one, with about half beyond the threshold",
)

# %% [markdown]
# The mean base rate is {ev}`data.mean_base_rate`, and the spread is wide ({numref}`fig-base-rates`). This is
# the uneven world of [the last chapter](01_planted), and nobody arranged it.
#
# ## The known structure
#
# The test was written to measure five traits with ten items each: extraversion (E), neuroticism (N),
# agreeableness (A), conscientiousness (C) and openness (O). Of an item's {const}`49` possible partners, nine
# share its factor.

# %%
chapter.cite("chance", chance(factors))
ax = plots.correlation_map(correlations(people), people.items, factors)
chapter.figure(
    "fig-correlations",
    ax,
    caption="The five factors show as blocks. Within one, items worded in reverse correlate negatively.",
    alt="Heat map of item correlations with five chequered blocks on the diagonal and weaker patterns elsewhere",
)

# %% [markdown]
# A rule that picks pairs blindly therefore has a within-factor rate of {ev}`chance`. A perfect score is not to
# be expected, since the factors are not independent: {numref}`fig-correlations` shows extraversion and
# agreeableness overlapping, for one. A rule across factors need not be false.
