"""Draws each step's batch on the host: its shapes, their augmentations and their noise."""

import numpy as np
import torch
from torch import Tensor

from qae_studio.errors import UsageError
from qae_studio.learning.batches import Batch, Layout
from qae_studio.learning.dataset import NEGATIVE, Dataset
from qae_studio.learning.domains import Domain, FiniteDomain
from qae_studio.runtime.distributed import ProcessGroup

_NOISE_GRIDS = 64  # of random bytes; the sum of two of them is an input's noise


class BatchSampler:
    """Every rank draws the whole batch, and keeps its own `rows`."""

    def __init__(
        self, domain: Domain, data: Dataset, trusted: np.ndarray | None, processes: ProcessGroup
    ) -> None:
        """`domain` stays on the host. Pre-training draws only the `trusted` shapes."""
        self._domain, self._data = domain, data
        self.layout = layout = Layout.of(data, domain.settings, domain.tilted_share)
        if layout.targets < processes.size:
            raise UsageError(
                f"a batch of {layout.size} is too small for {processes.size} processes "
                f"to share; raise the batch size to {2 * processes.size} or more"
            )
        self.rows = slice(processes.rank, None, processes.size)
        self.targets = len(range(layout.targets)[self.rows])  # of those rows, the decoded ones

        negative = data.categories == NEGATIVE
        self._known, self._negatives, self._trusted = (
            np.cumsum(data.weights * among)
            for among in (~negative, negative, ~negative if trusted is None else trusted)
        )
        shape = (_NOISE_GRIDS, *domain.architecture(1).input_shape)
        noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        self._noise = torch.from_numpy(noise).to(data.device)

    def draw(self, random: np.random.Generator, pretraining: bool) -> Batch:
        domain, layout, settings = self._domain, self.layout, self._domain.settings
        known = _by_weight(self._trusted if pretraining else self._known, layout.known, random)
        indices = np.append(known, _by_weight(self._negatives, layout.size - layout.known, random))
        turns = domain.family.order if isinstance(domain, FiniteDomain) and settings.rotate else 1
        rows = domain.distortions(layout, random) | {
            "indices": indices,
            "turns": random.integers(turns, size=layout.size),
            "noise": random.integers(_NOISE_GRIDS, size=(layout.size, 2)),
            "removed": (random.uniform(0, 512 * settings.noise, layout.size) + 0.5)
            .clip(max=255)
            .astype(np.uint8),
        }
        own = {
            name: array[self.rows].astype(np.float32 if array.dtype == float else array.dtype)
            for name, array in rows.items()
        }
        own |= {
            "shapes": domain.stored(self._data, own["indices"]),
            "members": domain.members(random).numpy(),
            "decoded": indices[: layout.targets],
        }
        return {name: torch.from_numpy(array) for name, array in own.items()}

    def kept(self, batch: Batch) -> Tensor:
        """A Bernoulli mask for each input, which drops a share of its own: `noise` on average."""
        first, second = (self._noise.index_select(0, which) for which in batch["noise"].T)
        return first + second >= batch["removed"].view(-1, *[1] * (first.dim() - 1))


def _by_weight(cumulative: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """At a cost that does not grow with the number of shapes."""
    return cumulative.searchsorted(random.random(count) * cumulative[-1], side="right")
