"""The fast orbit beside a plain Conv3d one: a training step, and posing a voxelised shape."""

import time
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.geometry.voxels import shell_cells
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.device import choose_device
from qae_studio.learning.network import BLOCK, PATCH, OrbitEncoder
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.tasks.bench.report import table
from qae_studio.transforms.cube import CubeRotations


class PlainOrbitEncoder(nn.Module):
    """The same weights as a fast encoder, computed by turning the grids and calling conv3d."""

    def __init__(self, fast: OrbitEncoder, resolution: int) -> None:
        super().__init__()
        self.fast, self.family = fast, CubeRotations(resolution)

    def forward(self, grids: Tensor, members: Tensor) -> Tensor:
        features = self.family.orbit(grids)[:, members].transpose(0, 1).flatten(0, 1)[:, None]
        for layer, side in ((self.fast.patches, PATCH), (self.fast.blocks, BLOCK // PATCH)):
            kernel = layer.weight.unflatten(2, (side, side, side))
            features = functional.conv3d(features, kernel, stride=side).relu()
        for level in self.fast.levels:
            assert isinstance(level, nn.Linear)
            kernel = level.weight.unflatten(1, (2, 2, 2, -1)).permute(0, 4, 1, 2, 3)
            features = functional.conv3d(features, kernel, level.bias, stride=2).relu()
        return self.fast.dense(
            features.permute(0, 2, 3, 4, 1).reshape(len(members), len(grids), -1)
        )


class TextbookAutoencoder(nn.Module):
    """The paper's orbit as one would first write it: overlapping Conv3d on 24 turned grids."""

    def __init__(self, resolution: int, latent_size: int) -> None:
        super().__init__()
        widths = (1, 16, 32, 64)
        inner = (widths[-1], *[resolution // 8] * 3)
        down = [(nn.Conv3d(a, b, 4, 2, 1), nn.ReLU()) for a, b in pairwise(widths)]
        up = [(nn.ReLU(), nn.ConvTranspose3d(a, b, 4, 2, 1)) for a, b in pairwise(widths[::-1])]
        size = int(np.prod(inner))
        self.encoder = nn.Sequential(*sum(down, ()), nn.Flatten(), nn.Linear(size, latent_size))
        self.decoder = nn.Sequential(
            nn.Linear(latent_size, size), nn.Unflatten(1, inner), *sum(up, ())
        )
        self.family = CubeRotations(resolution)

    def forward(self, grids: Tensor) -> Tensor:
        """(B, 24): the squared error of every rotation."""
        orbit = self.family.orbit(grids)
        codes = self.encoder(orbit.flatten(0, 1)[:, None]).unflatten(0, orbit.shape[:2])
        return (self.decoder(codes.amax(dim=1)).sigmoid() - orbit).square().mean(dim=(2, 3, 4))


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    where = choose_device(device)
    torch.set_num_threads(1)
    # With no distortion, all 16 orbits of a step are decoded too.
    settings = TrainSettings(pretrain=0, warm_start=False, distort=False)
    shells = [
        Example(pack(shell_cells(generate("chair", i), settings.resolution))) for i in range(32)
    ]
    chairs = Dataset(shells, settings.resolution, where)
    batch = chairs.grids(np.arange(settings.batch_size))
    grid = batch[:1].cpu().numpy()

    def ours(plain: bool) -> tuple[Callable[[], object], Callable[[], object]]:
        trainer = Trainer(chairs, None, [Category("chair")], settings)
        model, network = trainer.model, trainer.model.network
        if plain:
            # The optimiser has the fast encoder's parameters already, and they are shared.
            assert isinstance(network.encoder, OrbitEncoder)
            encoder = PlainOrbitEncoder(network.encoder, settings.resolution).to(where)
            network.add_module("encoder", encoder)

        def pose() -> object:
            return model.errors(grid, model.decode(model.encode(grid))).argmin()

        return trainer.train_step, pose

    textbook = TextbookAutoencoder(settings.resolution, settings.latent_size).to(where)
    optimiser = torch.optim.Adam(textbook.parameters())

    def textbook_step() -> float:
        optimiser.zero_grad()
        loss = textbook(batch).amin(dim=1).mean()
        loss.backward()
        optimiser.step()
        return loss.item()

    @torch.inference_mode()
    def textbook_pose() -> int:
        return int(textbook(batch[:1]).argmin())

    contenders = {
        "QAE Studio": ours(plain=False),
        "the same weights through Conv3d": ours(plain=True),
        "plain Conv3d orbit, overlapping kernels": (textbook_step, textbook_pose),
    }
    seconds = 1.0 if quick else 6.0
    rows = [
        (name, *(f"{_median_milliseconds(job, seconds):.1f}" for job in jobs))
        for name, jobs in contenders.items()
    ]
    yield f"Median milliseconds on {where.type}, one thread, generated chairs at 32³.\n"
    yield table(("", "training step, 16 orbits", "posing one grid"), rows)


def _median_milliseconds(job: Callable[[], object], seconds: float) -> float:
    """Every job ends by reading a number back, so a GPU has finished when it returns."""
    job()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))
