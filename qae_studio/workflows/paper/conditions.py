"""The data, the network and the budget, each beside the paper's."""

from collections.abc import Sequence

from qae_studio.learning.domains import domain_of
from qae_studio.learning.settings import TrainSettings
from qae_studio.printable import printable
from qae_studio.workflows.paper.plan import COLUMNS, DIMENSIONS, column_name
from qae_studio.workflows.paper.records import Records
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.study import Study
from qae_studio.workflows.paper.tables import budgets

_MOST_NAMED = 10


def data(study: Study, skipped: Sequence[str]) -> str:
    rows, notes = [], [f"Skipped {reason}" for reason in skipped]
    for column in COLUMNS:
        if shapes := study.shapes.get(column):
            name = column_name(*column)
            counts = len(shapes.train), len(shapes.val), len(shapes.test)
            rows.append([name, shapes.source, shapes.form, *counts, f"{1 / counts[2]:.1%}"])
            notes += (f"For {name}: {remark}" for remark in shapes.remarks)
            if shapes.left_out:
                notes.append(f"Unreadable, and left out of {name}: {_named(shapes.left_out)}")
    header = ["", "source", "files", "train", "val", "test", "one test shape is"]
    listed = "".join(f"\n- {note}." for note in notes) + ("\n" if notes else "")
    return f"""\
The paper takes a few thousand ShapeNet meshes of each category, split 80/15/5. Here:

{table(header, rows)}{listed}
Each shape is misaligned once, alike for every method and seed. A grid is scaled until its longest
side fills it, and turned by one of the 24 rotations of the cube. A depth map is 64 × 64, from one
three-quarter view, with the camera rolled by a multiple of 10°. The truth is the pose in which the
data set has the shape, so one that stands wrongly there counts as an error.
"""


def network(records: Records) -> str:
    rows = set()
    for run, record in records.items():
        settings = TrainSettings.from_dict(record.settings)
        sizes = f"{record.parameters:,}", settings.latent_size, settings.batch_size
        rates = settings.learning_rate, f"{settings.noise:.0%}", domain_of(settings).distance
        rows.add((DIMENSIONS[run.representation], *sizes, *rates))
    header = ["", "parameters", "code", "batch", "peak learning rate", "noise", "trained under"]
    return f"""\
The networks are this project's own and not the paper's, so compare margins rather than errors.
Every QAE of rotations also trains a pose head on its encoder, which the paper's has not. The paper
trains under the squared error, with Adam; here Adam has weight decay, and its rate rises and then
falls to zero. Only the default distorts its shapes and learns to reject negatives; in 3D it uses
Muon. A warm start guesses a common frame with no labels, and the surest guesses keep their poses
throughout, so the quotient loss chooses only for the other shapes.

{table(header, sorted(rows))}"""


def budget(study: Study, records: Records) -> str:
    clock = "processor time on one core" if study.device == "cpu" else f"time on {study.device}"
    epochs = ", ".join(
        f"{record.epochs(record.steps):.0f} for {column_name(run.representation, run.category)}"
        for run, record in records.items()
        if run.method == "qae" and run.seed == 0
    )
    minutes = sum(record.seconds for record in records.values()) / 60
    return f"""\
Seconds are {clock}, with the warm start and without validation.
The {len(records)} runs took {minutes:.1f} minutes of it in all. The first seeds:

{budgets(records)}
The paper's Figure 4 trains for 200 epochs. The QAE's epochs here: {epochs or "none yet"}.
"""


def _named(names: Sequence[str]) -> str:
    plain = (printable(name).replace("`", "'") for name in names[:_MOST_NAMED])
    shown = ", ".join(f"`{name}`" for name in plain)
    return shown + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
