# %% [markdown]
# # Confidence: a score that was not a probability
#
# This chapter reproduces the paper's Table 2, in which three ways of setting a belief's confidence go from much
# worse than the base rate to about level with it. We find that its rows seem to come from two different
# protocols, and test each of the paper's three explanations as an experiment.

# %% tags=["parameters"]
seed = 1
sample_size = 250
margin = 0.10
trials = 5
warm_up = 400

# %%
import mtlib
from mtlib.beliefs import Anchored, Linear, Penalised
from mtlib.calibration import corp, mean
from mtlib.evidence import FrameError, compare
from mtlib.experiments import Trials
from mtlib.experiments.scorecards import settled_confidence
from mtlib.report import plots
from mtlib.report.chapter import Chapter

chapter = Chapter("04_confidence")
rule = mtlib.BoundedLift(margin=margin)
runs = Trials(chapter.big_five(), rule=rule, trials=trials, sample_size=sample_size, seed=seed)
estimators = {"linear": Linear(), "anchored": Anchored(), "penalised": Penalised()}

# %% [markdown]
# ## Three estimators
#
# The trials are those of [the last chapter](03_mining), under bounded lift. Each guess now gets a confidence
# $x$, and its verdict goes on the record of the rule that made it. A hit adds $1 - x$ to the rule's wins $W$,
# and a miss adds $x$ to its losses $X$. The *house rate* $h$ pools all rules:
#
# $$
# h = \frac{\sum W + 0.35 \cdot 20}{\sum W + \sum X + 20}, \qquad
# x_\text{linear} = 0.35 + 0.05\,W - 0.08\,X, \qquad
# x_\text{anchored} = \frac{W + 8h}{W + X + 8}.
# $$ (eq-estimators)
#
# Each is clipped to between {const}`0.05` and {const}`0.60`, and multiplied by {const}`0.75` if the rule was
# borrowed. The *penalised* estimator drops that discount, and divides the pseudo-count of eight by it instead.
# When several rules fire, the paper does not say which one speaks; we take the one with the highest lower
# bound.
#
# Forecasts $x_i$ of outcomes $y_i$ get the score of {cite:t}`brier`, and a skill against always stating the hit
# rate $\bar y$:
#
# $$
# B = \frac{1}{N}\sum_i (x_i - y_i)^2, \qquad \text{skill} = 1 - \frac{B}{\bar y\,(1 - \bar y)}.
# $$ (eq-skill)
#
# ## Table 2, under both protocols
#
# From a *cold* start, the first {const}`400` strangers are scored. *Warm*, the installation first meets as many
# again without being scored.

# %%
guesses = {
    (protocol, name): runs.guesses(estimator, warm_up=unscored)
    for protocol, unscored in {"cold": 0, "warm": warm_up}.items()
    for name, estimator in estimators.items()
}
scores = {key: made.scores() for key, made in guesses.items()}
for (protocol, name), read in scores.items():
    chapter.cite(f"t2.{protocol}.{name}", read)
for protocol, name in (("cold", "linear"), ("warm", "anchored"), ("warm", "penalised")):
    chapter.cite(f"t2.{name}", scores[protocol, name])
chapter.holds("no estimator beats the base rate", all(float(read["skill"]) < 0 for read in scores.values()))
chapter.table(
    "tab-confidence",
    "The paper's Table 2 under both protocols, as means over trials. Bold rows are those that match the paper's.",
    {
        "**Linear, cold**": "t2.linear",
        "Anchored, cold": "t2.cold.anchored",
        "Penalised, cold": "t2.cold.penalised",
        "Linear, warm": "t2.warm.linear",
        "**Anchored, warm**": "t2.anchored",
        "**Penalised, warm**": "t2.penalised",
    },
    {
        "Brier": "brier:.4f",
        "Paper's": "paper:brier",
        "Skill": "skill",
        "Paper's ": "paper:skill",
        "Predicted": "mean_forecast:.2f",
        "Observed": "hit_rate:.2f",
    },
)

# %% [markdown]
# The ordering and the size of the gains are reproduced ({numref}`tab-confidence`), but no single protocol gives
# all three of the paper's rows. We **infer**, and the authors do not state, that its first row was measured
# cold and the others warm. Its own figures point the same way: dividing each Brier score by one minus its skill
# should give one reference score, and gives {const}`0.2183` for the first row and {const}`0.2274` for the other
# two. From a cold start, the paper's "parity" is a skill of {ev}`t2.cold.penalised.skill`.
#
# A skill means something only for fixed cases and a fixed reference, and our records carry both. Asked to
# compare the paper's first row with its third, the library refuses:

# %% tags=["show-input"]
try:
    compare(scores["warm", "penalised"]["skill"], scores["cold", "linear"]["skill"])
except FrameError as refusal:
    print(refusal)

# %%
chapter.cite("t2.gain", compare(scores["warm", "penalised"]["skill"], scores["warm", "linear"]["skill"]))

# %% [markdown]
# The field that differs is the cases. Within the warm protocol the comparison is allowed, and the revision
# gains {ev}`t2.gain`.
#
# ## Where the error lies

# %%
for ax, name in zip(plots.panels(3, width=8, height=3.5, sharey=True), estimators, strict=True):
    plots.reliability_diagram(guesses["warm", name].forecasts(), ax=ax, title=name.capitalize())
chapter.figure(
    "fig-reliability",
    ax,
    caption="""All three estimators understate the chance of being right, by less at each revision. Warm
    guesses, pooled. A calibrated curve would lie in the blue band.""",
    alt="Three reliability diagrams whose short curves lie above the diagonal, nearer to it from left to right",
)

# %%
for name in estimators:
    chapter.cite(f"corp.{name}", corp(guesses["warm", name].forecasts()))
chapter.holds(
    "the revisions gain only in calibration",
    chapter["corp.penalised.miscalibration"] < chapter["corp.linear.miscalibration"] / 4
    and chapter["corp.penalised.discrimination"] < chapter["corp.linear.discrimination"],
)
chapter.table(
    "tab-corp",
    "The Brier score is miscalibration, less discrimination, plus uncertainty. Warm guesses, pooled.",
    {name.capitalize(): f"corp.{name}" for name in estimators},
    {"Miscalibration": "miscalibration:.4f", "Discrimination": "discrimination:.4f", "Uncertainty": "uncertainty:.4f"},
)

# %% [markdown]
# The CORP method {cite:p}`corp` recalibrates the forecasts by isotonic regression ({numref}`fig-reliability`),
# and splits the score into what that gains and what the forecasts knew ({numref}`tab-corp`). All that the
# revisions gain is calibration. They add no discrimination, and lose some of what the linear score had, because
# they press most forecasts against a ceiling. Parity is a small discrimination that about cancels a small
# miscalibration.
#
# ## The anchor matters more than the form
#
# The paper's first observation is that the constant {const}`0.35`, and not the linear formula, caused most of
# the error. We cross the two formulas with the two anchors. To keep the cap out of it, nothing is discounted.

# %%
crossed = {
    anchor_name: {
        form_name: runs.guesses(form(anchor=anchor, discount=1), warm_up=warm_up).scores()["skill"]
        for form_name, form in {"linear": Linear, "shrunk": Anchored}.items()
    }
    for anchor_name, anchor in {"constant": 0.35, "house": None}.items()
}
for anchor_name, read in crossed.items():
    chapter.cite(f"anchor.{anchor_name}", read)
chapter.cite(
    "anchor.factor", compare(scores["warm", "linear"]["skill"], scores["warm", "anchored"]["skill"], by="ratio")
)
by_anchor = chapter["anchor.house.linear"] - chapter["anchor.constant.linear"]
by_form = chapter["anchor.constant.shrunk"] - chapter["anchor.constant.linear"]
chapter.holds("the anchor matters more than the form", by_anchor > 2 * abs(by_form))
chapter.table(
    "tab-anchor",
    "Skill by anchor and by formula, warm and undiscounted.",
    {"Constant anchor": "anchor.constant", "House rate": "anchor.house"},
    {"Linear": "linear", "Shrunk record": "shrunk"},
)

# %% [markdown]
# The observation holds: changing the anchor closes most of the gap, and changing the formula little of it
# ({numref}`tab-anchor`). The paper puts the gain at a factor of about {paper}`anchor.factor`, without saying
# between which runs. Between its first two estimators, on one protocol, we find {ev}`anchor.factor:.1f`.
#
# ## A sweep confounded by the ceiling
#
# The second observation is that an early sweep favoured a tiny pseudo-count, only because that reached the
# ceiling soonest. The paper does not give its settings; we **infer** the constant anchor. We run that sweep,
# then lift the ceiling, and then also start confidence at the hit rate, so that there is nowhere to race to.

# %%
settings = {
    "bounded": {"anchor": 0.35},
    "lifted": {"anchor": 0.35, "ceiling": 0.95, "discount": 1},
    "level": {"anchor": chapter["t2.warm.linear.hit_rate"], "ceiling": 0.95, "discount": 1},
}
swept = {
    name: {
        count: runs.guesses(Anchored(pseudo_count=count, **setting), warm_up=warm_up).scores()["skill"]
        for count in (0.25, 1, 8, 32)
    }
    for name, setting in settings.items()
}
for name, read in swept.items():
    chapter.cite(f"pseudo.{name}", read)
chapter.holds("a tiny count wins while bounded", chapter["pseudo.bounded.0.25"] > chapter["pseudo.bounded.8"])
chapter.holds("it still wins with the ceiling lifted", chapter["pseudo.lifted.0.25"] > chapter["pseudo.lifted.8"])
chapter.holds("it loses from a level start", chapter["pseudo.level.0.25"] < chapter["pseudo.level.8"])
labels = ["Low anchor, with the ceiling", "Low anchor, ceiling lifted", "Anchor at the hit rate, ceiling lifted"]
ax = plots.curves(
    dict(zip(labels, swept.values(), strict=True)),
    reference=("base rate", 0),
    xscale="log",
    xlabel="Pseudo-count",
    ylabel="Skill",
)
chapter.figure(
    "fig-pseudo-count",
    ax,
    caption="A tiny pseudo-count wins only while confidence starts too low.",
    alt="Skill against pseudo-count: two curves fall as the count grows, and the third is lowest at the smallest count",
)

# %% [markdown]
# Under the ceiling, a pseudo-count of a quarter scores {ev}`pseudo.bounded.0.25` and one of eight scores
# {ev}`pseudo.bounded.8`. From a level start that advantage is gone, {ev}`pseudo.level.0.25` against
# {ev}`pseudo.level.8` ({numref}`fig-pseudo-count`). So the sweep was confounded, and the authors were right to
# distrust it. But the ceiling is not the whole cause. With it lifted the tiny count still wins, because it is
# also the quickest way off a low anchor.

# %% [markdown]
# ## The cap
#
# The third observation concerns two safeguards that compound. A young installation borrows every rule, so the
# ceiling of {const}`0.60` and the discount of {const}`0.75` together bound all its confidence.

# %%
capped = guesses["warm", "anchored"]
made, design = capped.made, [capped.design]
highest = made.groupby("trial").confidence.max()
chapter.cite("cap.highest", mean(highest, people=highest.index, unit="trials", quantity="highest", parents=design))
chapter.cite("cap.hit_rate", mean(made.outcome, people=made.person, quantity="hit_rate", parents=design))
chapter.cite("cap.shortfall", mean(made.outcome - made.confidence, people=made.person, quantity="gap", parents=design))
chapter.holds("the cap leaves a large error", chapter["cap.shortfall"] > 0.1)

# %%
learning = {}
for name in ("anchored", "penalised"):
    met = runs.guesses(estimators[name], strangers=800)
    stretches = met.made.groupby(met.made.index % 800 // 100 * 100 + 100)
    learning[name.capitalize()] = {
        strangers: mean(rows.confidence, people=rows.person, parents=[met.design]) for strangers, rows in stretches
    }
ax = plots.curves(
    learning, reference=("hit rate", chapter["cap.hit_rate"]), xlabel="Strangers met", ylabel="Mean confidence"
)
chapter.figure(
    "fig-cap",
    ax,
    caption="No amount of evidence lifts the anchored estimator past its cap.",
    alt="Mean confidence against strangers met: anchored flattens far below the hit rate; penalised comes closer",
)

# %% [markdown]
# Confidence never passes {ev}`cap.highest:.2f`, while the guesses hold {ev}`cap.hit_rate:.0%` of the time. That
# is a standing error of {ev}`cap.shortfall:.2f` ({numref}`fig-cap`), as the paper says.
#
# ## The record is not a posterior
#
# The paper calls its revised estimator a posterior mean, but it weighs each verdict by surprise. For a rule
# that is right with chance $q$, wins grow at the rate $q(1 - x)$ and losses at $(1 - q)x$. Setting
# $x = W / (W + X)$ gives
#
# $$
# x = \frac{\sqrt q}{\sqrt q + \sqrt{1 - q}},
# $$ (eq-settles)
#
# which lies nearer to a half than $q$ does. We check this on the engine, with one rule and no ceiling.

# %%
settled = {q: settled_confidence(Anchored(ceiling=1), q, seed=seed) for q in (0.1, 0.3, 0.5, 0.66, 0.8, 0.9)}
chapter.cite("settles", settled)
derived = {q: q**0.5 / (q**0.5 + (1 - q) ** 0.5) for q in settled}
chapter.holds("the engine follows the equation", all(abs(float(settled[q]) - derived[q]) < 0.02 for q in settled))
ax = plots.curves({"The engine": settled, "The equation": derived}, xlabel="True hit rate", ylabel="Confidence")
ax.axline((0.5, 0.5), slope=1, color=plots.GREY, linestyle="--", linewidth=1, label="A posterior mean")
ax.legend(frameon=False, fontsize=8)
chapter.figure(
    "fig-settles",
    ax,
    caption="However long the record, confidence settles short of the true hit rate.",
    alt="The engine's confidence follows the derived curve, which is flatter than the diagonal",
)

# %% [markdown]
# A rule that is right {const}`66%` of the time settles at {ev}`settles.0.66:.2f` ({numref}`fig-settles`). That
# is also the mean forecast in the paper's last row, so lifting the ceiling alone could not make this estimator
# a probability.
