"""Trains the depth map models in trained/ on ModelNet's chairs and on generated ones.

    python -m scripts.train_shipped_2d chairs-depth --data DIR
    python -m scripts.train_shipped_2d chairs-depth-plain --data DIR

DIR holds modelnet/chair/{train,val}, upright; the depth maps are kept in DIR/depth-maps. The test
split is never read. An interrupted run goes on from its checkpoint.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer
from scipy.spatial.transform import Rotation

from qae_studio.bundled import TRAINED
from qae_studio.cli.common import Device
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.depth import SIZE, VIEW, as_bytes, render_depth
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.viewing import view_from
from qae_studio.learning.dataset import NEGATIVE, Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.runtime.device import choose_device
from scripts.objects.others import OTHER_KINDS, generate_any
from scripts.shipping import train_and_report

QAE = TrainSettings.usual("depth", steps=6500, latent_size=128, learning_rate=1.5e-3, pretrain=0.5)
SETTINGS = {
    "chairs-depth": QAE,
    "chairs-depth-plain": replace(QAE, pooling="none", loss="plain", rotate=True),
}
# How often a chair is drawn as it is, in two other proportions, from elsewhere, and reclined.
VARIANTS = (0.32, 0.19, 0.19, 0.1, 0.2)
GENERATED, GENERATED_SHARE = 600, 0.4
NEGATIVES = (*OTHER_KINDS, "car", "airplane", "table", "bed", "monitor")


def variants(chair: Shape, random: np.random.Generator) -> list[np.ndarray]:
    stretches = np.exp(random.uniform([-0.2, -0.25, -0.2], [0.5, 0.25, 0.2], (2, 3)))
    azimuth = random.choice([-1, 1], p=[0.6, 0.4]) * random.uniform(15, 60)
    elsewhere = VIEW.T @ view_from(azimuth, random.uniform(8, 35))
    matrices = np.eye(3), *map(np.diag, stretches), elsewhere
    return [render_depth(chair.moved(matrix)).depth for matrix in matrices]


def reclined(chair: Shape, random: np.random.Generator) -> np.ndarray:
    """A lounger has no upright edges, and must be stood by those that run from side to side."""
    tipped = Rotation.from_euler("x", -random.uniform(0, 25), degrees=True).as_matrix()
    leaning = [[1, 0, 0], [0, 1, 0], [0, -random.uniform(0, 0.5), random.uniform(1, 1.9)]]
    return render_depth(chair.moved(tipped @ leaning)).depth


def cached(file: Path, pictures: Iterable) -> np.ndarray:
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        np.save(file, np.array([as_bytes(np.array(each)) for each in pictures]))
    return np.load(file)


def chairs(data: Path, split: str) -> Iterable[Shape]:
    return map(read_shape, sorted((data / "modelnet" / "chair" / split).iterdir()))


def training_examples(data: Path) -> list[Example]:
    sets: dict[str, tuple[Callable[[], Iterable[Shape]], float]] = {
        "train": (lambda: chairs(data, "train"), 1 - GENERATED_SHARE),
        "generated": (lambda: (generate("chair", n) for n in range(GENERATED)), GENERATED_SHARE),
    }
    folder, examples = data / "depth-maps", list[Example]()
    for seed, (name, (shapes, share)) in enumerate(sets.items()):
        first, second = np.random.default_rng(seed), np.random.default_rng([seed, 1])
        rows = cached(folder / f"{name}.npy", (variants(s, first) for s in shapes()))
        lying = cached(folder / f"{name}-reclined.npy", (reclined(s, second) for s in shapes()))
        for row in np.concatenate([rows, lying[:, None]], axis=1):
            weights = share / len(rows) * np.array(VARIANTS)
            examples += (Example(pack(p), 0, True, w) for p, w in zip(row, weights, strict=True))
    others = (
        render_depth(generate_any(kind, seed)).depth for kind in NEGATIVES for seed in range(14)
    )
    return examples + [Example(pack(p), NEGATIVE) for p in cached(folder / "others.npy", others)]


def main(
    name: Literal["chairs-depth", "chairs-depth-plain"],
    data: Annotated[Path, typer.Option()],
    out: Path | None = None,
    steps: int | None = None,
    device: Device = "auto",
) -> None:
    settings, where = replace(SETTINGS[name], steps=steps or QAE.steps), choose_device(device)
    upright = (render_depth(chair).depth for chair in chairs(data, "val"))
    held_out = [Example(pack(p), 0, True) for p in cached(data / "depth-maps" / "val.npy", upright)]
    trainer = Trainer(
        Dataset(training_examples(data), SIZE, where),
        Dataset(held_out, SIZE, where),
        [Category("chair")],
        settings,
    )
    out = out or TRAINED / f"{name}.safetensors"
    train_and_report(trainer, out)


if __name__ == "__main__":
    typer.run(main)
