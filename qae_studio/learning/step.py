"""One training step, in two halves: the host draws, and the device computes the gradients.

The second half is a fixed chain of tensor operations that never looks at a value, so a GPU can
run it as one graph and the host never waits for it.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qae_studio.errors import UsageError
from qae_studio.learning.batches import Drawn, Layout, Sampler
from qae_studio.learning.dataset import NEGATIVE, Dataset
from qae_studio.learning.domains import Domain
from qae_studio.learning.model import Model
from qae_studio.learning.network import Scores
from qae_studio.learning.objective import quotient_loss
from qae_studio.learning.poses import PseudoLabels
from qae_studio.runtime.device import mixed_precision
from qae_studio.runtime.distributed import ProcessGroup

_DICE = 64  # random grids of bytes; the sum of two of them is an input's noise


class StepResult(NamedTuple):
    """One rank's part. Added up over the process group, it is that of the whole batch."""

    error: Tensor  # squared
    closest: Tensor  # for each shape with a target, the rotation that the loss chose
    gradients: tuple[Tensor, ...]


class Step:
    def __init__(
        self,
        model: Model,
        on_host: Domain,
        data: Dataset,
        poses: PseudoLabels | None,
        processes: ProcessGroup,
    ) -> None:
        self._model, self._on_host, self._data, self._poses = model, on_host, data, poses
        self._layout = Layout.of(data, model.settings, on_host.tilted_share)
        if self._layout.targets < processes.size:
            raise UsageError(
                f"a batch of {self._layout.size} is too small for {processes.size} processes "
                f"to share; raise the batch size to {2 * processes.size} or more"
            )
        self._rows = slice(processes.rank, None, processes.size)
        self._targets = len(range(self._layout.targets)[self._rows])

        negative = data.categories == NEGATIVE
        self._known, self._negatives = (
            Sampler(data.weights * ~negative),
            Sampler(data.weights * negative),
        )
        self._trusted = Sampler(data.weights * poses.trusted) if poses else self._known
        sizes = model.network.architecture
        shape = (_DICE, *[sizes.resolution] * sizes.dimensions)
        dice = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        self._dice = torch.from_numpy(dice).to(data.device)

    def draw(self, random: np.random.Generator, taught: bool) -> Drawn:
        """Every rank draws the whole batch, and keeps its own rows."""
        settings, layout, data = self._model.settings, self._layout, self._data
        known = (self._trusted if taught else self._known).draw(layout.known, random)
        indices = np.append(known, self._negatives.draw(layout.size - layout.known, random))
        turns = self._poses.order if self._poses and settings.rotate else 1
        rows = self._on_host.distortions(layout, random) | {
            "indices": indices,
            "turns": random.integers(turns, size=layout.size),
            "dice": random.integers(_DICE, size=(layout.size, 2)),
            "removed": (random.uniform(0, 512 * settings.noise, layout.size) + 0.5)
            .clip(max=255)
            .astype(np.uint8),
        }
        own = {
            name: array[self._rows].astype(np.float32 if array.dtype == float else array.dtype)
            for name, array in rows.items()
        }
        own |= {
            "shapes": self._on_host.stored(data, own["indices"]),
            "members": self._on_host.members(random).numpy(),
            "decoded": indices[: layout.targets],
        }
        return {name: torch.from_numpy(array) for name, array in own.items()}

    def compute(self, drawn: Drawn, taught: bool) -> StepResult:
        """With `taught`, each shape is decoded in the pose that the book has for it."""
        model, poses, count = self._model, self._poses, self._targets
        settings, network, domain = model.settings, model.network, model.domain
        inputs, targets = domain.realise(drawn)
        inputs = self._with_noise(inputs, drawn)
        if settings.rotate:
            inputs = domain.family.transform(inputs, drawn["turns"])
        with mixed_precision(inputs.device):
            codes, scores = network(inputs, drawn["members"])
            logits = network.decoder(codes[:count])
        logits, targets, indices = logits.float(), targets[:count], drawn["indices"][:count]

        given = None
        if settings.loss == "plain":
            given = drawn["turns"][:count] if poses else domain.family.identity(count)
        elif poses and taught:
            given = poses.frames[indices]
        elif poses:
            given = poses.members_for(indices, domain.family.closest(targets, logits.detach()))
        loss, error, closest = quotient_loss(domain.family, logits, targets, given, domain.distance)
        share = count / self._layout.targets
        loss = loss * (domain.reconstruction_weight * share)
        chosen = error.new_zeros(self._layout.targets)
        if poses and settings.scores_poses:
            chosen[self._rows] = closest
            losses = poses.losses(Scores(*(part.float() for part in scores)), drawn, closest)
            loss = loss + losses.sum() / self._layout.size
        gradients = torch.autograd.grad(loss, list(network.parameters()), materialize_grads=True)
        return StepResult(error * share, chosen, gradients)

    def _with_noise(self, inputs: Tensor, drawn: Drawn) -> Tensor:
        """Each input loses its own share of its cells or pixels, which is `noise` on average."""
        if not self._model.settings.noise:
            return inputs
        first, second = (self._dice.index_select(0, which) for which in drawn["dice"].T)
        return inputs * (first + second >= drawn["removed"].view(-1, *[1] * (inputs.dim() - 1)))


def summed(outcome: StepResult, processes: ProcessGroup) -> StepResult:
    if processes.size == 1:
        return outcome
    parts = (outcome.error, outcome.closest, *outcome.gradients)
    flat = torch.cat([part.flatten() for part in parts])
    processes.sum_(flat)
    pieces = flat.split([part.numel() for part in parts])
    error, closest, *gradients = map(Tensor.view_as, pieces, parts)
    return StepResult(error, closest, tuple(gradients))
