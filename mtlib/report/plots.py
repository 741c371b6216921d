"""The figures. Each function draws on `ax`, or on new axes, and returns them."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullFormatter

from mtlib.calibration.forecasts import Forecasts
from mtlib.calibration.reliability import corp_curve
from mtlib.data.population import Floats
from mtlib.evidence import Evidence
from mtlib.mining.miner import Rules
from mtlib.mining.structure import Factors, factor_numbers

# Okabe and Ito's palette, which colour-blind readers can tell apart; markers differ too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS, GREY = "os^Dv<", "#555555"
Reference = tuple[str, Any] | None


def panels(count: int = 1, *, width: float = 7.5, height: float = 3.5, **share: Any) -> list[Axes]:
    """A row of axes on a new figure."""
    row = list(Figure(figsize=(width, height), layout="constrained").subplots(1, count, squeeze=False, **share)[0])
    for ax in row:
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=9)
    return row


def rendered(ax: Axes, form: str = "png") -> bytes:
    """The whole figure that holds these axes, as an image file."""
    image, figure = io.BytesIO(), ax.get_figure(root=True)
    assert figure is not None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # an item named in a script that the font lacks
        figure.savefig(image, format=form, dpi=170, facecolor="white")
    return image.getvalue()


def _finished(ax: Axes, **settings: Any) -> Axes:
    ax.set_title(settings.pop("title", ""), fontsize=10)
    ax.set(**settings)
    if not ax.figure.legends and ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize=8, frameon=False)
    return ax


def _spans(records: Sequence[Evidence]) -> Floats:
    return np.array([(float(r), *(r.uncertainty.interval or (float(r), float(r)))) for r in records]).T


def curves(
    series: Mapping[str, Mapping[Any, Evidence | float]],
    *,
    reference: Reference = None,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Values against a swept setting, with intervals as bands. `reference` is a labelled level."""
    ax = ax or panels()[0]
    for k, (label, points) in enumerate(series.items()):
        x, records = (
            list(points),
            [p if isinstance(p, Evidence) else Evidence(observable="", value=p) for p in points.values()],
        )
        value, low, high = _spans(records)
        ax.plot(x, value, marker=MARKERS[k % 6], markersize=4, color=COLOURS[k % 6], label=label)
        ax.fill_between(x, low, high, color=COLOURS[k % 6], alpha=0.15, linewidth=0)
    if reference:
        ax.axhline(float(reference[1]), color=GREY, linestyle="--", linewidth=1, label=reference[0])
    _finished(ax, **settings)
    if ax.get_xscale() == "log":
        ticks = sorted({x for points in series.values() for x in points})
        ax.set_xticks(ticks, [f"{x / 1000:.3g}k" if x >= 1000 else f"{x:g}" for x in ticks])
        ax.xaxis.set_minor_formatter(NullFormatter())
    return ax


def dots(
    series: Mapping[str, Mapping[str, Evidence]],
    *,
    reference: Reference = None,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """One row for each labelled value, with its interval; several series share the rows."""
    rows = list(dict.fromkeys(row for points in series.values() for row in points))
    ax = ax or panels(height=1.1 + 0.38 * len(rows))[0]
    for k, (label, points) in enumerate(series.items()):
        y = [rows.index(row) + 0.2 * (k - (len(series) - 1) / 2) for row in points]
        value, low, high = _spans(list(points.values()))
        ax.hlines(y, low, high, color=COLOURS[k % 6])
        ax.plot(value, y, MARKERS[k % 6], markersize=5, color=COLOURS[k % 6], label=label)
    if reference:
        ax.axvline(float(reference[1]), color=GREY, linestyle="--", linewidth=1, label=reference[0])
    ax.set_yticks(range(len(rows)), rows, parse_math=False)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    return _finished(ax, **settings)


def histograms(
    series: Mapping[str, Floats], *, reference: Reference = None, ax: Axes | None = None, **settings: Any
) -> Axes:
    """The spread of several sets of rates, each as shares of its own total."""
    ax = ax or panels()[0]
    for colour, (label, values) in zip(COLOURS, series.items(), strict=False):
        shares = np.histogram(values, bins=20, range=(0, 1))[0] / max(len(values), 1)
        ax.stairs(
            shares,
            np.linspace(0, 1, 21),
            fill=True,
            facecolor=colour + "40",
            edgecolor=colour,
            linewidth=1.5,
            label=label,
        )
    if reference:
        ax.axvline(float(reference[1]), color=GREY, linestyle="--", linewidth=1, label=reference[0])
    return _finished(ax, **settings)


def _ordered(ax: Axes, items: Sequence[str], factors: Factors | None) -> Any:
    """Rule off and label the factors (or label the items), and return the order that groups them."""
    factor = factor_numbers(items, factors) if factors else np.zeros(len(items), int)
    order, sizes = np.argsort(factor, kind="stable"), np.unique(factor, return_counts=True)[1]
    ends = sizes.cumsum()
    if factors:
        ticks, labels = ends - sizes / 2 - 0.5, [factors.get(items[j], "no key") for j in order[ends - 1]]
    else:
        ticks, labels = np.arange(len(items))[:: len(items) // 25 + 1], list(items[:: len(items) // 25 + 1])
    labels = [label[:14] for label in labels]
    ax.set_xticks(ticks, labels, parse_math=False, rotation=90 * (max(map(len, labels)) > 3 or len(labels) > 10))
    ax.set_yticks(ticks, labels, parse_math=False)
    for edge in ends[:-1] - 0.5:
        ax.axhline(edge, color=GREY, linewidth=0.5)
        ax.axvline(edge, color=GREY, linewidth=0.5)
    ax.spines[:].set_visible(True)
    return np.ix_(order, order), (factor[:, None] == factor) & (factor >= 0)


def item_map(rules: Rules, factors: Factors | None = None, *, ax: Axes | None = None, **settings: Any) -> Axes:
    """A square for each rule. Structure shows as blocks on the diagonal, and popularity as columns."""
    ax = ax or panels(width=4.5, height=4.5)[0]
    order, within = _ordered(ax, rules.items, factors)
    found = rules.matrix().reshape((1 + rules.opposed, len(rules.items)) * 2).any(axis=(0, 2))
    ax.imshow(
        (found * (2 - within))[order],
        cmap=ListedColormap(["white", *COLOURS[:2]]),
        vmin=0,
        vmax=2,
        interpolation="nearest",
    )
    if factors and not ax.figure.legends:
        key = [
            Patch(color=COLOURS[0], label="rule within a factor"),
            Patch(color=COLOURS[1], label="rule across factors"),
        ]
        ax.figure.legend(handles=key, loc="outside lower center", ncols=2, fontsize=8, frameon=False)
    return _finished(ax, **{"xlabel": "Consequent", "ylabel": "Antecedent"} | settings)


def correlation_map(correlations: Floats, items: Sequence[str], factors: Factors, *, ax: Axes | None = None) -> Axes:
    """Correlations between items, ordered by factor."""
    ax = ax or panels(width=5.5, height=4.5)[0]
    image = ax.imshow(correlations[_ordered(ax, items, factors)[0]], cmap="PuOr", vmin=-0.8, vmax=0.8)
    ax.figure.colorbar(image, ax=ax, label="Correlation of stances")
    return _finished(ax, xlabel="Item, by factor", ylabel="Item, by factor")


def reliability_diagram(forecasts: Forecasts, *, ax: Axes | None = None, **settings: Any) -> Axes:
    """The CORP curve and its consistency band, over the spread of the forecasts."""
    ax, curve = ax or panels(width=5, height=5.2)[0], corp_curve(forecasts)
    counts, edges = np.histogram(forecasts.probability, bins=25, range=(0, 1))
    ax.stairs(0.15 * counts / counts.max(), edges, fill=True, color="#CCCCCC", label="spread of forecasts")
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    ax.fill_between(curve.forecast, curve.low, curve.high, color=COLOURS[0], alpha=0.25, label="90% band if calibrated")
    ax.plot(
        curve.forecast, curve.observed, color=COLOURS[1], marker="o", markersize=3 * (len(curve) < 10), label="observed"
    )
    if not ax.figure.legends:
        ax.figure.legend(loc="outside lower center", ncols=3, fontsize=8, frameon=False)
    frame = {
        "xlabel": "Stated probability",
        "ylabel": "Share that came true",
        "xlim": (0, 1),
        "ylim": (0, 1),
        "aspect": 1,
    }
    return _finished(ax, **frame | settings)
