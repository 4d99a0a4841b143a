"""Trains the orienter in trained/, which scores the poses of any object.

    python -m scripts.train_orienter --data DIR

DIR holds objects/{train,val} and modelnet/<category>/train, upright. Test splits are never read.
The scans take 0.7 MB a shape, in DIR/scans and on the device. An interrupted run goes on from its
checkpoint.
"""

import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from qae_studio.bundled import OPEN_ORIENTER, ORIENTER
from qae_studio.cli.common import Device
from qae_studio.files.orienter_file import save_orienter
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.geometry.cube import POSES_OF_UP
from qae_studio.geometry.generated import CATEGORIES
from qae_studio.learning.optimiser import Optimiser
from qae_studio.learning.orienter.model import Orienter
from qae_studio.learning.orienter.network import Layout, OrbitNetwork
from qae_studio.learning.orienter.views import draw_views
from qae_studio.learning.settings import TrainSettings
from qae_studio.runtime.device import choose_device, mixed_precision
from scripts.orienter import sources
from scripts.orienter.objective import Objective
from scripts.orienter.pool import Pool
from scripts.orienter.turns import random_turns
from scripts.orienter.variation import coarsen, varied
from scripts.shipping import TERMS

OPEN_TERMS = (
    "Trained on CC0 and MIT-0 models, on Gazebo's model database (Nathan Koenig, OSRF; CC BY 3.0), "
    "and on generated shapes."
)
_REPORTS = 10


@dataclass(frozen=True)
class Course:
    layout: Layout
    settings: TrainSettings
    tilted: float  # share of the shapes
    yawed: float
    tilt_weight: float


JUDGE = Course(
    Layout(47, 2, (32, 56, 96), (1, 1, 1), 192, 2, len(CATEGORIES)),
    TrainSettings(steps=6600, batch_size=32, learning_rate=6e-4),
    tilted=0.12,
    yawed=0.06,
    tilt_weight=2,
)
SCOUT = Course(
    Layout(23, 7, (32, 48), (1, 1), 96, 1, len(CATEGORIES)),
    TrainSettings(steps=4000, batch_size=48, learning_rate=1e-3),
    tilted=0.6,
    yawed=0.12,
    tilt_weight=4,
)


def train(
    course: Course, pool: Pool, chances: torch.Tensor, held_out: Pool, checkpoint: Path
) -> OrbitNetwork:
    settings, layout, device = course.settings, course.layout, chances.device
    torch.manual_seed(settings.seed)
    network = OrbitNetwork(layout).to(device)
    optimiser, objective = Optimiser(network, settings), Objective(pool, course.tilt_weight)
    done = torch.zeros((), dtype=torch.long)
    state = network.state_dict() | optimiser.state | {"packs": objective.pack_yaws, "done": done}
    if checkpoint.exists():
        with reading_tensors(checkpoint, "orienter_checkpoint", 1) as (stored, _):
            for name, tensor in state.items():
                tensor.copy_(stored[name])
    started = time.monotonic()
    for step in range(int(done), settings.steps):
        indices = torch.multinomial(chances, settings.batch_size, replacement=True)
        scans = varied(*pool.scans(indices, layout.stride))
        turns = random_turns(scans.normals, course.tilted, course.yawed)
        scans = scans.turned(turns)
        coarsen(scans)
        views = draw_views(scans, layout.side)
        with mixed_precision(device):
            answers = network(views)
        losses = objective(answers, indices, turns)
        loss = torch.stack(list(losses.values())).sum()
        optimiser.step(torch.autograd.grad(loss, list(network.parameters())), step)
        if done.add_(1) % max(1, settings.steps // _REPORTS) == 0:
            parts = ", ".join(
                f"{name} {float(value.detach()):.3f}" for name, value in losses.items()
            )
            seconds = time.monotonic() - started
            print(
                f"{step + 1}, {seconds:.0f} s: {parts}; {_upright(network, held_out)}", flush=True
            )
            write_tensors(checkpoint, "orienter_checkpoint", 1, state, {})
    return network.eval()


@torch.no_grad()
def _upright(network: OrbitNetwork, pool: Pool) -> str:
    """How many held-out shapes get their maker's up, and the loss on it."""
    layout = network.eval().layout
    chunks = torch.arange(len(pool.sources), device=pool.packs.device).split(32)
    views = (draw_views(pool.scans(chunk, layout.stride)[0], layout.side) for chunk in chunks)
    poses = torch.cat([network(each).poses for each in views]).softmax(1).cpu().numpy()
    network.train()
    ups = poses[:, POSES_OF_UP].sum(axis=2)
    right = defaultdict(list)
    for source, chances in zip(pool.sources, ups, strict=True):
        for name in (source.origin, "all"):
            right[name].append(chances[1] >= chances.max())
    shares = ", ".join(f"{name} {np.mean(each):.1%}" for name, each in sorted(right.items()))
    return f"held out: {shares}, loss {-np.log(ups[:, 1]).mean():.3f}"


def main(
    data: Annotated[Path, typer.Option()],
    out: Path | None = None,
    modelnet: bool = True,
    steps: int = JUDGE.settings.steps,
    scout_steps: int = SCOUT.settings.steps,
    generated: Annotated[int, typer.Option(help="Shapes of each generated kind.")] = 30,
    device: Device = "auto",
) -> None:
    where, out = choose_device(device), out or (ORIENTER if modelnet else OPEN_ORIENTER)
    shapes = [
        *sources.objects(data, "train"),
        *sources.modelnet(data),
        *sources.generated(generated),
    ]
    pool = Pool(shapes, data / "scans", where)
    held_out = Pool(list(sources.objects(data, "val")), data / "scans", where)
    chances = pool.chances(None if modelnet else sources.MODELNET)
    checkpoints = [out.with_suffix(f".{name}.checkpoint") for name in ("judge", "scout")]
    judge, scout = (
        train(replace(c, settings=replace(c.settings, steps=n)), pool, chances, held_out, file)
        for c, n, file in zip((JUDGE, SCOUT), (steps, scout_steps), checkpoints, strict=True)
    )
    terms = f"{OPEN_TERMS} {TERMS}" if modelnet else OPEN_TERMS
    save_orienter(Orienter(judge, scout, CATEGORIES, terms), out)
    for file in checkpoints:
        file.unlink(missing_ok=True)


if __name__ == "__main__":
    typer.run(main)
