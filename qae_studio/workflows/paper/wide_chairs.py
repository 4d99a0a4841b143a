"""Figure 5: generated chairs, some of them wider than tall, aligned by the 2D models."""

from collections.abc import Sequence

import numpy as np
import torch
from matplotlib.figure import Figure

from qae_studio.files.model_file import load_model
from qae_studio.geometry.packing import unpack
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

_ORDINARY_SHOWN, _WIDE_SHOWN = 6, 3


def figure_5(records: dict[str, Record], study: Study) -> tuple[str, Figure]:
    wide = _unseen("wide_chair", study.plan.wide_chairs)
    rows, models = [], {}
    for method, record in records.items():
        file = model_beside(study.path(Run("depth", "chair", method)))
        models[method] = load_model(file, torch.device("cpu"))
        label, scores = METHODS[method].label, score(models[method], wide)
        rows += [
            _row(f"{label}, least error", record.test.frames, scores.frames),
            _row(f"{label}, pose scores", record.test.scored_frames, scores.scored_frames),
        ]
    test = study.shapes["depth", "chair"].test
    rows.append(_row("PCA", pca_frames(test), pca_frames(wide)))
    text = f"""\
The picture has the first generated chairs of each kind, which no model was trained on, and the
default 2D model of chairs. They are aligned by least error, in the frame that the model chose,
which need not be upright. The table has the share of the test chairs, and of {len(wide)} generated
ones that are wider than tall, that land in the frame that is commonest among the test chairs. PCA
turns a silhouette's longest axis one way, and tells its two ends apart by the skew.

{table(["", "test chairs", "wide chairs", "test, within 10°", "wide, within 10°"], rows)}"""
    return text, _plot(models["default"], _unseen("chair", _ORDINARY_SHOWN) + wide[:_WIDE_SHOWN])


def pca_frames(samples: Sequence[Sample]) -> list[int]:
    chosen = np.array([_pca_turn(unpack(sample.packed)) for sample in samples])
    return landing_frames(chosen, [sample.turn for sample in samples], PLANAR)


def _pca_turn(picture: np.ndarray) -> int:
    rows, columns = np.nonzero(picture)
    points = np.column_stack([columns - columns.mean(), rows.mean() - rows])
    axis = np.linalg.eigh(points.T @ points)[1][:, -1]
    right, up = axis if np.sum((points @ axis) ** 3) >= 0 else -axis
    return round((90 - np.degrees(np.arctan2(up, right))) / STEP_DEGREES) % STEPS


def _unseen(kind: str, count: int) -> list[Sample]:
    return generated_samples(kind, range(UNSEEN_SEEDS, UNSEEN_SEEDS + count), DepthModality())


def _row(label: str, test: list[int], wide: list[int]) -> list[str]:
    shares = (
        share_in(frames, commonest(test, slack), slack)
        for slack in (0, 1)
        for frames in (test, wide)
    )
    return [label, *(f"{share:.0%}" for share in shares)]


def _plot(model: Model, samples: list[Sample]) -> Figure:
    inputs = inputs_of(model, samples)
    decoded = model.decode(model.encode(inputs))
    chosen = torch.from_numpy(model.errors(inputs, decoded).argmin(axis=1))
    aligned = model.family.transform(torch.from_numpy(inputs), chosen).numpy()
    rows = {"Input": inputs, "Reconstruction": decoded, "Aligned": aligned}

    figure = Figure(figsize=(9, 3.3), layout="constrained")
    axes, side = figure.subplots(), model.resolution
    sheet = np.vstack([np.hstack(list(pictures)) for pictures in rows.values()])
    axes.imshow(sheet, cmap="Greys", vmin=0, vmax=1, interpolation="bilinear")
    axes.axvline(_ORDINARY_SHOWN * side - 0.5, color="grey", linewidth=0.8)
    middles = np.array([_ORDINARY_SHOWN, _ORDINARY_SHOWN + len(samples)]) * side / 2
    axes.set_xticks(middles, ["Ordinary", "Wider than tall"])
    axes.set_yticks((np.arange(len(rows)) + 0.5) * side, list(rows))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[:].set_visible(False)
    return figure
