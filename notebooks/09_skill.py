# %% [markdown]
# # Positive skill
#
# The paper's estimators ask how often a rule has been right. They never ask what else is known about the
# person. This chapter does, from pair counts that installations can pool, and turns parity into clear skill on
# the paper's own cases.

# %% tags=["parameters"]
seed = 1
sample_size = 250
margin = 0.10
trials = 5

# %%
import mtlib
from mtlib.beliefs import Penalised, RuleAnchored
from mtlib.calibration import mean, skill
from mtlib.experiments import Trials, halves, held_out
from mtlib.experiments.holdout import ItemRegressions, on_paper_cases
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("09_skill")
people = chapter.big_five()

# %% [markdown]
# ## The forecaster
#
# Write a person's known stances as a vector $x$ of $1$ and $-1$. Let $\mu_+$ and $\mu_-$ be the mean stances,
# on those same items, of the people who hold $Q$ and of those who oppose it, and let $S$ be their covariance
# within the two groups. The evidence for $Q$ is Fisher's linear discriminant:
#
# $$
# e = (\mu_+ - \mu_-)^\top S^{-1} \left(x - \frac{\mu_+ + \mu_-}{2}\right).
# $$ (eq-discriminant)
#
# All of this comes from pair counts, once they include those who oppose both items. The inverse keeps ten
# paraphrases from counting ten times, and an unknown answer is left out by striking its row and column. For
# small samples, correlations are shrunk toward zero.
#
# A silence may also be a neutral answer, which says something. So we compute the evidence a second time, as
# $e_0$, with every silence taken as a known zero, and lean toward that in proportion to the share $a$ of items
# answered. A logistic link with four fitted numbers makes the probability:
#
# $$
# \operatorname{logit} p = \beta_1 \operatorname{logit} b(Q) + \beta_2\, e + \beta_3\, a\,(e_0 - e) + \beta_4.
# $$ (eq-link)
#
# The link is fitted on training people who were left out of the counts, a fifth at a time.
#
# ## On the paper's own cases
#
# We take the very guesses that [Table 2](04_confidence) scores from a cold start, and the paper's reference,
# their own hit rate. Each model is trained on the people whom that trial's peers mined.

# %%
runs = Trials(people, rule=mtlib.BoundedLift(margin=margin), trials=trials, sample_size=sample_size, seed=seed)
guesses = runs.guesses(Penalised())
contest = {
    "penalised": skill(guesses.forecasts()),
    "rule_anchored": skill(runs.guesses(RuleAnchored()).forecasts()),
    "paper_cases": skill(on_paper_cases(runs, guesses, mtlib.Forecaster.fit)),
    "regression": skill(on_paper_cases(runs, guesses, ItemRegressions)),
}
chapter.cite("skill", contest)
chapter.holds("we more than triple the later skill", chapter["skill.paper_cases"] > 3 * chapter["skill.rule_anchored"])
chapter.holds("the regression is level with us", abs(chapter["skill.paper_cases"] - chapter["skill.regression"]) < 0.03)

# %%
labels = ["The paper's estimator", "The authors' later one", "Our forecaster", "A regression for each item"]
ax = plots.dots(
    {"": dict(zip(labels, contest.values(), strict=True))},
    reference=("the hit rate", 0),
    xlabel="Brier skill on the paper's guesses",
)
chapter.figure(
    "fig-contest",
    ax,
    caption="On the same guesses, using everything known about the person more than triples the best earlier skill.",
    alt="Dot plot of four skills: the paper's below zero, the later one above, and two far higher and level",
)

# %% [markdown]
# The paper's estimator scores {ev}`skill.penalised:+.3f`. The authors later anchored each rule on its own lower
# bound and reported {paper}`skill.rule_anchored`; our reconstruction, whose speaking order is inferred, gives
# {ev}`skill.rule_anchored:+.4f`. The forecaster reaches **{ev}`skill.paper_cases:+.3f`**, with an interval of
# {ci}`skill.paper_cases` ({numref}`fig-contest`).
#
# A logistic regression for each item gets {ev}`skill.regression:+.3f`. So there is nothing special in our
# model. Its merit is that it matches the regression from counts that can be pooled without sharing a row, and
# for any set of known answers.
#
# ## Calibration, and pooling
#
# From here on, half of the people train, and one answer of each of the others is hidden. The reference is
# harder: each item's own base rate. To mimic pooling, ten installations share the training people and give a
# bank their counts. An eleventh builds a forecaster from the bank, and fits the link on its own few rows.

# %%
train, test = halves(people, seed=seed)
own, others, bank = train.take(slice(sample_size)), train.take(slice(sample_size, None)), mtlib.Bank()
for k in range(10):
    bank.contribute(f"peer {k}", mtlib.mine(mtlib.count_pairs(others.take(slice(k, None, 10)), opposed=True)))
forecaster, pooled = mtlib.Forecaster.fit(train, seed=seed), mtlib.Forecaster(bank.counts())
models = {"fitted": forecaster, "counts": pooled, "pooled": pooled.calibrated(own, seed=seed)}
results = {name: held_out(train, test, model=model, seed=seed) for name, model in models.items()}
for name, result in results.items():
    chapter.cite(f"link.{name}", {key: result.scores[key] for key in ("skill", "calibration_error", "floor")})
chapter.holds("the link helps", chapter["link.pooled.calibration_error"] < chapter["link.counts.calibration_error"])
chapter.table(
    "tab-link",
    "Pooled counts carry nearly all of the skill, and the link supplies the calibration.",
    {
        "Fitted on all rows": "link.fitted",
        "Bank's counts alone": "link.counts",
        "Bank's counts, own link": "link.pooled",
    },
    {"Skill": "skill", "Interval": "ci:skill", "Calibration error": "calibration_error", "Floor": "floor"},
)

# %%
for ax, name in zip(plots.panels(2, height=4.5, sharey=True), ("counts", "fitted"), strict=True):
    plots.reliability_diagram(
        results[name].forecasts, ax=ax, title="Counts alone" if name == "counts" else "With the link"
    )
chapter.figure(
    "fig-calibrated",
    ax,
    caption="The bare discriminant is overconfident. With the link, forecasts follow the diagonal throughout.",
    alt="Two reliability diagrams: the left curve is flatter than the diagonal, and the right one lies along it",
)

# %% [markdown]
# Compare {numref}`fig-calibrated` with {numref}`fig-reliability`, where no forecast left a narrow strip. An
# installation that has seen few people gets most of the benefit from the bank ({numref}`tab-link`).
#
# ## How much must be known

# %%
by_answers = {
    shown: held_out(train, test, model=forecaster, shown=shown, seed=seed).scores["skill"]
    for shown in (1, 2, 5, 10, 20, 49)
}
by_people = {
    size: held_out(train.take(slice(size)), test, base_rates=train.base_rates(), seed=seed).scores["skill"]
    for size in (30, 100, 250, 1000, 3000, len(train))
}
chapter.cite("skill.shown", by_answers)
chapter.cite("skill.trained", by_people)

# %%
left, right = plots.panels(2, sharey=True)
level = ("each item's base rate", 0)
plots.curves({"": by_answers}, reference=level, ax=left, xscale="log", xlabel="Answers known, at most", ylabel="Skill")
plots.curves({"": by_people}, reference=level, ax=right, xscale="log", xlabel="People trained on")
chapter.figure(
    "fig-learning",
    left,
    caption="Skill keeps growing with what is known of the person, and levels off at a few thousand people.",
    alt="Two rising curves of skill: against answers known it steepens, and against training size it flattens",
)

# %% [markdown]
# One known answer gives a skill of {ev}`skill.shown.1`, and five give {ev}`skill.shown.5`. A hundred training
# people give {ev}`skill.trained.100` ({numref}`fig-learning`; each point is one training sample, and bands
# cover only the scored people).
#
# ## One forecast, explained
#
# A made-up respondent says that they start conversations (E5) and like order (C7), and denies keeping in the
# background (E4) and being easily stressed (N1). Are they the life of the party (E1)? The forecaster names the
# answers that moved it most, in log odds.

# %% tags=["show-input"]
forecast = forecaster.forecast({"E5": True, "C7": True, "E4": False, "N1": False}, "E1")
print(*forecast.because, sep="\n")

# %%
answers = train.to_frame().query("E1 != 0")
alike = answers.query("E5 == 1 and C7 == 1 and E4 == -1 and N1 == -1")
chapter.cite("worked.forecast", mean([forecast.probability], quantity="probability", parents=[train.record]))
for name, rows in {"base_rate": answers, "alike": alike}.items():
    chapter.cite(f"worked.{name}", mean(rows.E1 > 0, people=rows.index, quantity="held", parents=[train.record]))
chapter.holds("E4 and E5 move it most", {reason.split()[1] for reason in forecast.because[:2]} == {"E4", "E5"})

# %% [markdown]
# The two extraversion items do most of the work. They take the probability from a base rate of
# {ev}`worked.base_rate:.2f` to {ev}`worked.forecast:.2f`. Of the training people who gave those same four
# answers, {ev}`worked.alike:.2f` hold E1. Given no answer at all, the forecaster does not fall back on the base
# rate. It refuses, with the code `nothing-known`.
