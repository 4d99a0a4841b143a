"""Tables 1 and 2, as Markdown. A run that is not finished leaves its cells empty."""

from collections.abc import Callable, Sequence

import numpy as np

from qae_studio.learning.consensus import MOST_ANCHORS
from qae_studio.workflows.paper import published
from qae_studio.workflows.paper.frames import alignment_error
from qae_studio.workflows.paper.plan import COLUMNS, METHODS, PARTS, Run, column_name
from qae_studio.workflows.paper.records import Record, Records, Scores
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.warm_start import Landings

Row = dict[tuple[str, str], float]

MISSING = "–"
_QAES = ("qae", "warm")
_NAMES = [column_name(*column) for column in COLUMNS]


def table_1(records: Records) -> str:
    baselines = [m for m in PARTS["table1"][1] if m not in _QAES]
    errors = [
        [_label(method, quotient), *_cells(_errors(records, method, quotient), "{:.3f}")]
        for method in (*baselines, *_QAES)
        for quotient in ((True,) if method in _QAES else (False, True))
    ]
    errors += [
        [f"Paper: {METHODS[method].label}", *_cells(row, "{:#.2g}")]
        for method, row in published.ERRORS.items()
    ]
    margins = [
        _margin_row(
            METHODS[method].label,
            _label(rival, quotient),
            _margins(_errors(records, method, True), _errors(records, rival, quotient)),
        )
        for method in _QAES
        for rival in ("ae2", "ae2-timed")
        for quotient in (False, True)
    ]
    theirs = _margins(published.ERRORS["qae"], published.ERRORS["ae2"])
    margins.append(_margin_row("Paper: QAE", "AE 2", theirs))
    return f"""\
Mean squared error × 100 on the misaligned test shapes, first seed. A QAE's is the least over the
rotations. A plain autoencoder's is taken in the pose that it was given and, where it says
"quotient", as the least over the rotations too. A run at equal time has as many steps as fit in
the time of the slower QAE, with a learning-rate schedule of its own.{_time_taken(records)}

{table(["", *_NAMES], errors)}
How far the QAE's error lies below AE 2's.

{table(["", "against", *_NAMES, "lower in"], margins)}{_under_muon(records)}"""


def _under_muon(records: Records) -> str:
    columns, (plain, pooled) = PARTS["muon"]
    rival, own = _errors(records, plain, False), _errors(records, pooled, True)
    if not (margins := _margins(own, rival)):
        return ""
    rows = [
        [METHODS[plain].label, *_cells(rival, "{:.3f}", columns)],
        [METHODS[pooled].label, *_cells(own, "{:.3f}", columns)],
        ["lower by", *_cells(margins, "{:.1%}", columns)],
    ]
    return f"""
The above use Adam, as the paper does. With Muon, which `train` uses on voxels, at the same steps:

{table(["", *(column_name(*column) for column in columns)], rows)}"""


def table_2(records: Records, warm: Landings) -> str:
    flat = [column for column in COLUMNS if column[0] == "depth"]
    return f"""\
One minus the largest share of the misaligned test shapes that land in one frame. Where there are
several seeds: their mean and, in brackets, the least and the greatest. The default uses no labels.

"QAE" is the paper's method. The warm start is not in the paper, and the default begins with it.
Alone, it has no network: it is solved on up to {MOST_ANCHORS} training shapes, and poses
each test shape by its likeness to them, so its column is the same under both rules.

By the paper's rule, which takes the rotation of least reconstruction error:

{_alignment_table(records, warm, lambda scores: scores.frames, COLUMNS)}
By the pose scores, which `align` uses. The paper has none; its figures are repeated:

{_alignment_table(records, warm, lambda scores: scores.scored_frames, COLUMNS)}
In 2D a shape that lands 10° off counts as wrong above. By the paper's rule, but forgiving that:

{_alignment_table(records, warm, lambda scores: scores.frames, flat, slack=1)}"""


def budgets(records: Records) -> str:
    def cell(record: Record | None) -> str:
        return f"{record.steps} / {record.seconds:.0f}" if record else MISSING

    rows = [
        [METHODS[method].label, *(cell(records.get(Run(*column, method))) for column in COLUMNS)]
        for method in dict.fromkeys(PARTS["table1"][1] + PARTS["muon"][1] + PARTS["table2"][1])
    ]
    return table(["steps / seconds", *_NAMES], rows)


def _time_taken(records: Records) -> str:
    shares = [
        record.seconds / max(records[other].seconds for other in run.needs[1:])
        for run, record in records.items()
        if run.needs and all(other in records for other in run.needs)
    ]
    return f"\nThey really took {min(shares):.0%} to {max(shares):.0%} of it." if shares else ""


def _label(method: str, quotient: bool) -> str:
    return METHODS[method].label + (", quotient" if quotient and method not in _QAES else "")


def _errors(records: Records, method: str, quotient: bool) -> Row:
    return {
        column: 100 * float(np.mean(record.test.quotient if quotient else record.test.given))
        for column in COLUMNS
        if (record := records.get(Run(*column, method)))
    }


def _margins(errors: Row, rivals: Row) -> Row:
    return {column: 1 - errors[column] / rivals[column] for column in errors if column in rivals}


def _cells(row: Row, form: str, columns: Sequence = COLUMNS) -> list[str]:
    return [form.format(row[column]) if column in row else MISSING for column in columns]


def _margin_row(label: str, rival: str, margins: Row) -> list[str]:
    lower = sum(margin > 0 for margin in margins.values())
    return [label, rival, *_cells(margins, "{:.1%}"), f"{lower} of {len(margins)}"]


def _alignment_table(
    records: Records,
    warm: Landings,
    frames: Callable[[Scores], list[int]],
    columns: Sequence,
    slack: int = 0,
) -> str:
    rows = []
    for column in columns:
        errors = {
            method: [
                alignment_error(frames(record.test), slack)
                for run, record in records.items()
                if (run.representation, run.category, run.method) == (*column, method)
            ]
            for method in PARTS["table2"][1]
        }
        row = [column_name(*column)]
        for method, theirs in published.MISALIGNED.items():
            row += [_spread(errors[method]), f"{theirs[column]:.1%}"]
        alone = [
            alignment_error(landed, slack)
            for run, landed in warm.items()
            if (run.representation, run.category) == column
        ]
        seeds = " / ".join(dict.fromkeys(str(len(each)) for each in errors.values()))
        rows.append([*row, _spread(alone), _spread(errors["default"]), seeds])
    qae, aligned, default = (METHODS[method].label for method in PARTS["table2"][1])
    methods = qae, "paper", aligned, "paper", "Warm start alone", default
    return table(["", *methods, "seeds"], rows)


def _spread(errors: list[float]) -> str:
    if not errors:
        return MISSING
    extremes = f" ({100 * min(errors):.1f}–{100 * max(errors):.1f})" if len(errors) > 1 else ""
    return f"{np.mean(errors):.1%}{extremes}"
