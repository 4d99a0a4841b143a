"""Teaches a fine decoder the codes of a finished model, which stays as it is."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from qae_studio.geometry.cube import ROTATIONS, rotate_grid
from qae_studio.learning.fine.network import SIDE, FineDecoder, volume
from qae_studio.learning.fine.solids import FULL, coarse_grid, coverage, lesson
from qae_studio.learning.model import Model
from qae_studio.learning.optimiser import Optimiser
from qae_studio.learning.settings import TrainSettings

_REMEMBERED = 1024  # shapes
_REUSES = 4  # of each, since making and encoding one costs as much as learning from it
_THIN_WEIGHT = 5.0  # on top of 1: a lost leg is few cells, and a great fault


class FineTrainer:
    def __init__(
        self, model: Model, solids: Sequence[bytes], weights: np.ndarray, settings: TrainSettings
    ) -> None:
        """`solids` are upright, by `packed_solid`, and are drawn as often as `weights` say."""
        self.model, self.settings = model, settings
        self._solids, self._odds = solids, weights / weights.sum()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            self.network = FineDecoder(model.network.architecture).to(model.device)
        self.optimiser = Optimiser(self.network, settings)
        self.step = 0
        self._memory: list[tuple[np.ndarray, np.ndarray]] = []

    def train_step(self) -> float:
        """The batch's squared error."""
        size, device = self.settings.batch_size, self.model.device
        random = np.random.default_rng([self.settings.seed, self.step])
        wanted = max(size // _REUSES, size - len(self._memory), 1)
        self._memory = self._memory[-_REMEMBERED:] + self._examples(wanted, random)
        batch = [self._memory[i] for i in random.choice(len(self._memory), size, replace=False)]

        codes = torch.from_numpy(np.stack([code for code, _ in batch])).to(device)
        factors = self.network(codes, self.model.network.decoder.features(codes))
        # A volume at a time stays in the processor's cache.
        rows = zip((torch.from_numpy(each).to(device) for _, each in batch), *factors, strict=True)
        errors, *slopes = map(torch.stack, zip(*(_slopes(*row) for row in rows), strict=True))
        gradients = torch.autograd.grad(factors, list(self.network.parameters()), slopes)
        self.optimiser.step(gradients, self.step)
        self.step += 1
        return float(errors.mean())

    def state(self) -> dict[str, Tensor]:
        """The live tensors: copy into them to go on from a checkpoint."""
        return {**self.network.state_dict(), **self.optimiser.state}

    def _examples(
        self, count: int, random: np.random.Generator
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Codes, and what each should decode to in the frame where the model puts it."""
        model = self.model
        drawn = random.choice(len(self._solids), count, p=self._odds)
        covered = [coverage(self._solids[index], random) for index in drawn]
        if model.settings.rotate:
            covered = [rotate_grid(each, int(random.integers(len(ROTATIONS)))) for each in covered]
        grids = np.stack([coarse_grid(each) for each in covered])
        codes = model.encode(grids)
        if model.settings.loss == "quotient":
            turns = model.errors(grids, model.decode(codes)).argmin(axis=1)
            covered = list(map(rotate_grid, covered, turns))
        lessons = (lesson(np.ascontiguousarray(each)) for each in covered)
        return list(zip(codes, lessons, strict=True))


def _slopes(taught: Tensor, *factors: Tensor) -> tuple[Tensor, ...]:
    """A shape's squared error, and the gradients of its weighted cross-entropy."""
    factors = tuple(each.detach().requires_grad_() for each in factors)
    logits = volume(factors)
    target, thin = taught.float()
    # Below the clamp, gradients would be denormal numbers, which are slow.
    misses = logits.detach().clamp_(min=-20).sigmoid_().sub_(target, alpha=1 / FULL)
    error = misses.flatten().dot(misses.flatten()) / SIDE**3
    misses.addcmul_(misses, thin, value=_THIN_WEIGHT / FULL)
    return error, *torch.autograd.grad(logits, factors, misses)
