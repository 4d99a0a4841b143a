"""Figure 5: generated chairs that are wider than tall, and a control, aligned by the 2D models."""

from collections.abc import Sequence

import numpy as np
import torch
from matplotlib.figure import Figure

from qae_studio.files.model_file import load_model
from qae_studio.geometry.depth import as_bytes
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack, unpack
from qae_studio.geometry.planar import STEP_DEGREES, STEPS
from qae_studio.learning.model import Model
from qae_studio.modalities import DepthModality
from qae_studio.transforms.planar import PLANAR
from qae_studio.workflows.paper.frames import commonest, landing_frames, share_in
from qae_studio.workflows.paper.plan import METHODS, Run
from qae_studio.workflows.paper.records import Record, model_beside
from qae_studio.workflows.paper.report import table
from qae_studio.workflows.paper.scoring import inputs_of, score
from qae_studio.workflows.paper.shapes import UNSEEN_SEEDS, Sample, generated_samples
from qae_studio.workflows.paper.study import Study
from qae_studio.workflows.paper.turns import turned_depth

_SHOWN = 5  # of the control, and of the wide chairs


def figure_5(records: dict[str, Record], study: Study) -> tuple[str, Figure]:
    seeds = range(UNSEEN_SEEDS, UNSEEN_SEEDS + study.plan.wide_chairs)
    wide = generated_samples("wide_chair", seeds, DepthModality())
    control = [narrowed(seed, chair.turn) for seed, chair in zip(seeds, wide, strict=True)]
    rows, models = [], {}
    for method, record in records.items():
        file = model_beside(study.path(Run("depth", "chair", method)))
        models[method] = load_model(file, torch.device("cpu"))
        label = METHODS[method].label
        sets = record.test, score(models[method], control), score(models[method], wide)
        rows += [
            _row(f"{label}, least error", *(scores.frames for scores in sets)),
            _row(f"{label}, pose scores", *(scores.scored_frames for scores in sets)),
        ]
    test = study.shapes["depth", "chair"].test
    rows.append(_row("PCA", *map(pca_frames, (test, control, wide))))
    text = f"""\
No model was trained on generated chairs. The wide ones are {len(wide)} that are wider than tall.
The control is the same chairs, narrowed until they are as wide as they are deep, so what the wide
ones lose against it is due to their width alone. The table has the share of each set that lands
exactly in the frame that is commonest among the test chairs and, in brackets, within 10° of it.
A model that misses many of the ordinary test chairs says little about wide ones.

With a third of them aligned, the QAE is pre-trained as in the paper's section 3.6, on
{records["third"].aligned} chairs; the paper takes 5% of a few thousand. PCA turns a silhouette's
longest axis one way, and tells its two ends apart by the skew.

{table(["", "ordinary test chairs", "control", "wide chairs"], rows)}
The picture has the first chairs of the control and of the wide ones, and the default model. They
are aligned by least error, in the frame that the model chose, which need not be upright.
"""
    return text, _plot(models["default"], control[:_SHOWN] + wide[:_SHOWN])


def narrowed(seed: int, turn: int) -> Sample:
    """A wide chair is one of normal width, stretched. This takes the stretch out again."""
    chair = generate("wide_chair", seed)
    width, _, depth = np.ptp(chair.vertices, axis=0)
    chair = chair.moved(np.diag([min(1, depth / width), 1, 1]))
    packed, upright = (pack(as_bytes(turned_depth(chair, member))) for member in (turn, 0))
    return Sample(f"narrowed {seed}", turn, packed, upright)


def pca_frames(samples: Sequence[Sample]) -> list[int]:
    chosen = np.array([_pca_turn(unpack(sample.packed)) for sample in samples])
    return landing_frames(chosen, [sample.turn for sample in samples], PLANAR)


def _pca_turn(picture: np.ndarray) -> int:
    rows, columns = np.nonzero(picture)
    points = np.column_stack([columns - columns.mean(), rows.mean() - rows])
    axis = np.linalg.eigh(points.T @ points)[1][:, -1]
    right, up = axis if np.sum((points @ axis) ** 3) >= 0 else -axis
    return round((90 - np.degrees(np.arctan2(up, right))) / STEP_DEGREES) % STEPS


def _row(label: str, test: list[int], *others: list[int]) -> list[str]:
    def cell(frames: list[int]) -> str:
        exact, near = (share_in(frames, commonest(test, slack), slack) for slack in (0, 1))
        return f"{exact:.0%} ({near:.0%})"

    return [label, *map(cell, (test, *others))]


def _plot(model: Model, samples: list[Sample]) -> Figure:
    inputs = inputs_of(model, samples)
    decoded = model.decode(model.encode(inputs))
    chosen = torch.from_numpy(model.errors(inputs, decoded).argmin(axis=1))
    aligned = model.family.transform(torch.from_numpy(inputs), chosen).numpy()
    rows = {"Input": inputs, "Reconstruction": decoded, "Aligned": aligned}

    figure = Figure(figsize=(9, 3), layout="constrained")
    axes, side = figure.subplots(), model.resolution
    sheet = np.vstack([np.hstack(list(pictures)) for pictures in rows.values()])
    axes.imshow(sheet, cmap="Greys", vmin=0, vmax=1, interpolation="bilinear")
    axes.axvline(len(samples) / 2 * side - 0.5, color="grey", linewidth=0.8)
    middles = np.array([0.25, 0.75]) * len(samples) * side
    axes.set_xticks(middles, ["Normal width", "Wider than tall"])
    axes.set_yticks((np.arange(len(rows)) + 0.5) * side, list(rows))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure
