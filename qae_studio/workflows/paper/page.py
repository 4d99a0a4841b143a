"""results.md and its pictures, from the runs that are finished."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from qae_studio.errors import UsageError
from qae_studio.files.atomic import atomic_writer, write_atomic
from qae_studio.workflows.paper import conditions
from qae_studio.workflows.paper.curves import figure_4, figure_9
from qae_studio.workflows.paper.plan import PARTS, Run
from qae_studio.workflows.paper.records import Record
from qae_studio.workflows.paper.study import Study
from qae_studio.workflows.paper.tables import table_1, table_2
from qae_studio.workflows.paper.warm_start import Landings
from qae_studio.workflows.paper.wide_chairs import figure_5

PAGE = "results.md"
_MARK = "Written by qae-studio bench paper, which replaces this file"
_MARK_WITHIN = 512  # bytes of a file's start
_FIGURES = {
    "figure4": "Figure 4: orbit pooling",
    "figure5": "Figure 5: wide chairs",
    "figure9": "Figure 9: finding the warp",
}


def check_ours(out: Path) -> None:
    for path in (out / PAGE, *(out / f"{part}.png" for part in _FIGURES)):
        if path.exists() and not (path.is_file() and _is_marked(path)):
            raise UsageError(f"{path} was not written by this benchmark; choose another --out")


def write_page(study: Study, warm: Landings, skipped: Sequence[str], quick: bool, out: Path) -> str:
    check_ours(out)
    records = study.finished()
    sections = {
        "Table 1: reconstruction": table_1(records),
        "Table 2: alignment": table_2(records, warm),
    }
    drawers: dict[str, Callable[[dict[str, Record]], tuple[str, Figure]]] = {
        "figure4": figure_4,
        "figure5": partial(figure_5, study=study),
        "figure9": figure_9,
    }
    for part, title in _FIGURES.items():
        [column], methods = PARTS[part]
        runs = [Run(*column, method) for method in methods]
        if column not in study.shapes:
            sections[title] = "Skipped: it needs meshes of chairs.\n"
        elif not all(run in records for run in runs):
            sections[title] = "Its runs are not finished.\n"
        else:
            text, figure = drawers[part]({run.method: records[run] for run in runs})
            with atomic_writer(out / f"{part}.png") as stream:
                figure.savefig(stream, format="png", dpi=100, metadata={"Software": _MARK})
            sections[title] = f"![{title}]({part}.png)\n\n{text}"
    sections |= {
        "Data": conditions.data(study, skipped),
        "Network": conditions.network(records),
        "Budget": conditions.budget(study, records),
    }
    opening = [
        "# The paper's experiments, measured\n",
        'Mehr et al., "Manifold Learning in Quotient Spaces", CVPR 2018, trained afresh by\n'
        "`qae-studio bench paper`. The [data](#data), the [network](#network) and the\n"
        "[budget](#budget) differ from the paper's.\n",
    ]
    if quick:
        opening.append("**A quick run:** too few shapes and steps to test any claim.\n")
    if len(records) < len(study.runs()):
        opening.append(f"**Only {len(records)} of the {len(study.runs())} runs are finished.**\n")
    page = "\n".join([*opening, *(f"## {title}\n\n{text}" for title, text in sections.items())])
    write_atomic(out / PAGE, f"<!-- {_MARK}. -->\n\n{page}".encode())
    return page


def _is_marked(path: Path) -> bool:
    with path.open("rb") as stream:
        return _MARK.encode() in stream.read(_MARK_WITHIN)
