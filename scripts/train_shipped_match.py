"""Trains the matching models in trained/ on masks of ModelNet's chairs and of generated ones.

    python -m scripts.train_shipped_match chairs-match --data DIR
    python -m scripts.train_shipped_match chairs-match-paper --data DIR

DIR holds modelnet/chair/{train,val}, upright; the depth maps are kept in DIR/depth-maps. Neither
the test split nor any landmark is read. An interrupted run goes on from its checkpoint.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer

from qae_studio.bundled import TRAINED
from qae_studio.cli.common import Device
from qae_studio.geometry.depth import SIZE, depth_map
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.runtime.device import choose_device
from qae_studio.transforms.splines_settings import PAPER_WARPS
from scripts.shipping import train_and_report
from scripts.train_shipped_2d import cached, chairs

IMPROVED = TrainSettings.usual("mask", steps=2200)
SETTINGS = {
    "chairs-match": IMPROVED,
    "chairs-match-paper": replace(IMPROVED, warps=PAPER_WARPS),
}
GENERATED = 900  # seeds from 0; the benchmark's start at two million


def main(
    name: Literal["chairs-match", "chairs-match-paper"],
    data: Annotated[Path, typer.Option()],
    out: Path | None = None,
    device: Device = "auto",
) -> None:
    def masks(cache: str, shapes: Iterable[Shape]) -> Dataset:
        pictures = cached(data / "depth-maps" / f"{cache}.npy", map(depth_map, shapes))
        examples = [Example(pack(picture)) for picture in pictures]
        return Dataset(examples, SIZE, choose_device(device))

    generated = (generate("chair", seed) for seed in range(GENERATED))
    training = masks("match", chain(chairs(data, "train"), generated))
    validation = masks("val", chairs(data, "val"))
    trainer = Trainer(training, validation, [Category("chair")], SETTINGS[name])
    out = out or TRAINED / f"{name}.safetensors"
    train_and_report(trainer, out)


if __name__ == "__main__":
    typer.run(main)
