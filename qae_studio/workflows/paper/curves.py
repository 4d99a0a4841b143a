"""Figures 4 and 9: learning curves under each kind of pooling, and under each solver."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from qae_studio.workflows.paper import published
from qae_studio.workflows.paper.plan import METHODS
from qae_studio.workflows.paper.records import Record
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.tables import MISSING

_BLACK, _RED, _GREEN, _BLUE = "#222222", "#d55e00", "#009e73", "#0072b2"
_COLOURS = {  # as in the paper
    "ae2": _BLACK,
    "qae": _RED,
    "partial": _GREEN,
    "unpooled": _BLUE,
    "fixed": _BLUE,
    "descent": _BLACK,
    "newton-10": _RED,
    "newton-15": _GREEN,
}


def figure_4(records: dict[str, Record]) -> tuple[str, Figure]:
    errors = {method: _validation_error(record) for method, record in records.items()}
    claims = (
        ("Full pooling ends below partial pooling", errors["qae"] < errors["partial"]),
        ("Partial pooling ends below AE 2", errors["partial"] < errors["ae2"]),
        ("With no pooling, the QAE does not beat AE 2", errors["unpooled"] >= errors["ae2"]),
        ("Partial pooling trains faster", records["partial"].seconds < records["qae"].seconds),
    )
    text = f"""\
Chairs' depth maps. The QAE pools over all 36 rotations, over 12 random ones at each step, or over
none. The partial one is validated with all 36. Errors are mean squared errors × 100.

{_table(records, published.POOLING_ERRORS)}
{_claims(claims)}"""
    return text, _plot(records)


def figure_9(records: dict[str, Record]) -> tuple[str, Figure]:
    errors = {method: _validation_error(record) for method, record in records.items()}
    newton = max(errors["newton-10"], errors["newton-15"])
    text = f"""\
Masks of upright chairs under the paper's warps. The best warp is found by so many iterations of
gradient descent, or of Gauss-Newton × conjugate gradients, and each model is scored with its own
solver. Errors are mean squared errors × 100. The paper's text gives one figure for Gauss-Newton.

Gradient descent is the paper's basic one. The paper gives no rate, so each search has a fixed one,
the inverse of the curvature at its start. Adaptive descent is not in the paper: its rate grows
while the error falls. All go from coarse to fine, and pay the same penalty near a fold.

{_table(records, published.SOLVER_ERRORS)}
{_claims([("Gauss-Newton ends below gradient descent", newton < errors["fixed"])])}"""
    return text, _plot(records)


def _validation_error(record: Record) -> float:
    return record.own_error(record.val)


def _table(records: dict[str, Record], theirs: dict[str, float]) -> str:
    rows = [
        (
            METHODS[method].label,
            f"{_validation_error(record):.3f}",
            f"{theirs[method]:.2f}" if method in theirs else MISSING,
            record.steps,
            f"{record.seconds:.1f}",
        )
        for method, record in records.items()
    ]
    return table(["", "final validation error", "paper", "steps", "seconds"], rows)


def _claims(claims: Iterable[tuple[str, bool]]) -> str:
    rows = [(claim, "holds" if holds else "does not hold") for claim, holds in claims]
    return table(["The paper's claim", "here"], rows)


def _plot(records: dict[str, Record]) -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    by_epoch, by_time = figure.subplots(1, 2, sharey=True)
    settled = []
    for method, record in records.items():
        points, colour = record.history, _COLOURS[method]
        errors = 100 * np.array([(point.training, point.validation) for point in points], float)
        settled.append(errors[len(errors) // 8 + 1 :] if len(errors) > 1 else errors)
        for axes, places in (
            (by_epoch, [record.epochs(point.step) for point in points]),
            (by_time, [point.seconds for point in points]),
        ):
            axes.plot(places, errors[:, 0], "--", color=colour, linewidth=1)
            axes.plot(places, errors[:, 1], color=colour, label=METHODS[method].label)
        by_time.axvline(record.seconds, color=colour, linewidth=0.7, alpha=0.6)
    # The first few steps are far above the rest, and would flatten it.
    shown = np.concatenate(settled)
    by_epoch.set(yscale="log", ylim=(0.9 * np.nanmin(shown), 1.25 * np.nanmax(shown)))
    by_epoch.set(xlabel="Epochs", ylabel="Mean squared error × 100")
    by_epoch.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7)))
    by_epoch.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    by_epoch.yaxis.set_minor_formatter(NullFormatter())
    by_time.set(xlabel="Seconds of training")
    for axes in (by_epoch, by_time):
        axes.set_xlim(left=0)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle("Training (dashed) and validation (solid)", fontsize="medium")
    handles = by_epoch.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=len(records), frameon=False)
    return figure
