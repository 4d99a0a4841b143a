"""Trains the QAE over 3D warps in trained/, on ModelNet.

    python -m scripts.train_shipped_warps --data DIR

DIR holds modelnet/<category>/{train,val}, upright; the grids are kept in DIR/stretched. Neither
the test split nor any keypoint is read. An interrupted run goes on from its checkpoint.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from qae_studio.bundled import WARPS_MODEL
from qae_studio.cli.common import Device
from qae_studio.geometry.generated import CATEGORIES
from qae_studio.inference.correspond.learnt import stretched
from qae_studio.learning.dataset import Category, Dataset
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.runtime.device import choose_device
from qae_studio.workflows.train.run import checkpoint_path
from scripts.shipping import train_and_report
from scripts.train_shipped import RESOLUTION, Shells, upright, with_mirror_images

SETTINGS = TrainSettings.usual("volume", steps=400)
# A blank decoding gives a warp nothing to go by, so the first steps take the plain loss.
FIRST = replace(SETTINGS, steps=100, loss="plain")
CHAIR_SHARE = 3.0  # beside 1 for each other category


def main(
    data: Annotated[Path, typer.Option()], out: Path = WARPS_MODEL, device: Device = "auto"
) -> None:
    shells = Shells(data, "stretched", stretched)

    def dataset(split: str) -> Dataset:
        examples = []
        for index, name in enumerate(CATEGORIES):
            share = CHAIR_SHARE if name == "chair" else 1
            examples += upright(with_mirror_images(shells.real(name, split)), index, share)
        return Dataset(examples, RESOLUTION, choose_device(device))

    kinds = [Category(name, has_front=name != "table") for name in CATEGORIES]
    trainer = Trainer(dataset("train"), dataset("val"), kinds, SETTINGS)
    if not checkpoint_path(out).exists():
        first = Trainer(trainer.data, None, kinds, FIRST)
        list(first.run())
        trainer.model.network.load_state_dict(first.model.network.state_dict())
    train_and_report(trainer, out)


if __name__ == "__main__":
    typer.run(main)
