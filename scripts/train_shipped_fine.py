"""Trains the fine decoders in trained/, for the codes of the models that are there.

    python -m scripts.train_shipped_fine shapes --data DIR
    python -m scripts.train_shipped_fine chairs-plain --data DIR

DIR holds modelnet/<category>/train, upright; the solids are kept in DIR/solids. No other split is
read. An interrupted run goes on from its checkpoint.
"""

from collections.abc import Iterable
from pathlib import Path
from time import process_time
from typing import Annotated, Literal

import numpy as np
import typer

from qae_studio.bundled import TRAINED
from qae_studio.cli.common import Device
from qae_studio.files.fine_decoder_file import save_fine_decoder
from qae_studio.files.meshes import read_shape
from qae_studio.files.model_file import load_model
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.generated import generate
from qae_studio.geometry.shape import Shape
from qae_studio.learning.fine.solids import packed_solid
from qae_studio.learning.fine.training import FineTrainer
from qae_studio.learning.settings import TrainSettings
from qae_studio.runtime.device import choose_device
from qae_studio.workflows.train.run import checkpoint_path

# Half of the draws for `shapes` are chairs, so both decoders see as many.
STEPS = {"shapes": 1600, "chairs-plain": 800}
CHAIR_SHARE = 7.0  # beside 1 for each other category
GENERATED_SHARE = 0.4
GENERATED_CHAIRS, OTHER_GENERATED = 2000, 200
REPORT_EVERY = 100


def cached(file: Path, shapes: Iterable[Shape]) -> list[bytes]:
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        np.savez(file, *(np.frombuffer(packed_solid(shape), np.uint8) for shape in shapes))
    with np.load(file) as stored:
        return [each.tobytes() for each in stored.values()]


def weighted_solids(data: Path, categories: Iterable[str]) -> tuple[list[bytes], np.ndarray]:
    solids, weights = list[bytes](), list[float]()
    for name in categories:
        share, count = (CHAIR_SHARE, GENERATED_CHAIRS) if name == "chair" else (1, OTHER_GENERATED)
        real = map(read_shape, sorted((data / "modelnet" / name / "train").iterdir()))
        made = (generate(name, seed) for seed in range(count))
        for label, shapes, part in (
            ("train", real, 1 - GENERATED_SHARE),
            (count, made, GENERATED_SHARE),
        ):
            some = cached(data / "solids" / f"{name}-{label}.npz", shapes)
            solids += some
            weights += [share * part / len(some)] * len(some)
    return solids, np.array(weights)


def main(
    name: Literal["shapes", "chairs-plain"],
    data: Annotated[Path, typer.Option()],
    out: Path | None = None,
    steps: int | None = None,
    device: Device = "auto",
) -> None:
    out = out or TRAINED / f"{name}-fine.safetensors"
    model = load_model(TRAINED / f"{name}.safetensors", choose_device(device))
    settings = TrainSettings(steps=steps or STEPS[name], batch_size=32)
    trainer = FineTrainer(model, *weighted_solids(data, model.categories), settings)
    checkpoint = checkpoint_path(out)
    if checkpoint.exists():
        with reading_tensors(checkpoint, "fine_checkpoint", 1) as (tensors, description):
            for key, live in trainer.state().items():
                live.copy_(tensors[key])
            trainer.step = description["step"]
    while left := min(REPORT_EVERY, max(settings.steps - trainer.step, 0)):
        error = np.mean([trainer.train_step() for _ in range(left)])
        write_tensors(checkpoint, "fine_checkpoint", 1, trainer.state(), {"step": trainer.step})
        print(f"{process_time():.0f} s, step {trainer.step}, error {error:.5f}", flush=True)
    save_fine_decoder(trainer.network, model, trainer.step, out)
    checkpoint.unlink()


if __name__ == "__main__":
    typer.run(main)
