"""Trains the models in trained/ on ModelNet and on generated shapes.

    python -m scripts.train_shipped shapes --data DIR
    python -m scripts.train_shipped chairs-plain --data DIR

DIR holds modelnet/<category>/{train,val}, upright. Test splits are never read.
An interrupted run goes on from its checkpoint.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from qae_studio.bundled import TRAINED
from qae_studio.cli.common import Device
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.generated import CATEGORIES
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import shell_cells
from qae_studio.learning.dataset import NEGATIVE, Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.runtime.device import choose_device
from scripts.objects.others import OTHER_KINDS, generate_any
from scripts.shipping import train_and_report

RESOLUTION = 32
SETTINGS = {
    "shapes": TrainSettings(
        steps=14000,
        batch_size=32,
        learning_rate=1.5e-3,
        pretrain=0.7,
        optimiser="adam",
        from_scratch=True,
    ),
    "chairs-plain": TrainSettings(
        steps=6000,
        batch_size=16,
        pooling="none",
        loss="plain",
        rotate=True,
        optimiser="adam",
        from_scratch=True,
    ),
}
# How often each category is drawn. Chairs are the showpiece; a car's two ends are the hardest call.
SHARES = {"chair": 3.0, "car": 1.6, "sofa": 1.0, "bed": 1.0}
OTHER_SHARE = 0.8
GENERATED_SHARE = 0.45
GENERATED = {"chair": 1500, "car": 900}
OTHER_GENERATED = 450
NEGATIVES_OF_A_KIND = 50


class Shells:
    """Voxelises each set of shapes once, and keeps the result in a folder."""

    def __init__(
        self, data: Path, folder: str = "shells", change: Callable[[Shape], Shape] = lambda s: s
    ) -> None:
        self._data, self._folder, self._change = data, data / folder, change

    def real(self, category: str, split: str) -> list[np.ndarray]:
        files = sorted((self._data / "modelnet" / category / split).iterdir())
        return self._cached(f"{category}-{split}", [partial(read_shape, file) for file in files])

    def generated(self, kind: str, count: int) -> list[np.ndarray]:
        return self._cached(
            f"{kind}-{count}", [partial(generate_any, kind, i) for i in range(count)]
        )

    def _cached(self, name: str, makers: Iterable[Callable[[], Shape]]) -> list[np.ndarray]:
        file = self._folder / f"{name}.npz"
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            np.savez(file, *(shell_cells(self._change(make()), RESOLUTION) for make in makers))
        with np.load(file) as stored:
            return list(stored.values())


def upright(shells: list[np.ndarray], category: int, share: float) -> list[Example]:
    return [Example(pack(shell), category, True, share / len(shells)) for shell in shells]


def with_mirror_images(shells: list[np.ndarray]) -> list[np.ndarray]:
    return shells + [np.stack([2 * RESOLUTION - 1 - x, y, z]) for x, y, z in shells]


def training_examples(shells: Shells, names: tuple[str, ...]) -> list[Example]:
    examples = []
    for index, name in enumerate(names):
        share = SHARES.get(name, OTHER_SHARE)
        real = with_mirror_images(shells.real(name, "train"))
        made = shells.generated(name, GENERATED.get(name, OTHER_GENERATED))
        examples += upright(real, index, share * (1 - GENERATED_SHARE))
        examples += upright(made, index, share * GENERATED_SHARE)
    for kind in OTHER_KINDS if len(names) > 1 else ():
        many = 8 if kind == "assembly" else 1
        examples += upright(shells.generated(kind, many * NEGATIVES_OF_A_KIND), NEGATIVE, many)
    return examples


def main(
    name: Literal["shapes", "chairs-plain"],
    data: Annotated[Path, typer.Option()],
    out: Path | None = None,
    steps: int | None = None,
    device: Device = "auto",
) -> None:
    out = out or TRAINED / f"{name}.safetensors"
    settings = replace(SETTINGS[name], steps=steps or SETTINGS[name].steps)
    names = CATEGORIES if name == "shapes" else ("chair",)
    shells, where = Shells(data), choose_device(device)
    held_out = [e for i, n in enumerate(names) for e in upright(shells.real(n, "val"), i, 1)]
    trainer = Trainer(
        Dataset(training_examples(shells, names), RESOLUTION, where),
        Dataset(held_out, RESOLUTION, where),
        [Category(name, has_front=name != "table") for name in names],
        settings,
    )
    train_and_report(trainer, out)


if __name__ == "__main__":
    typer.run(main)
