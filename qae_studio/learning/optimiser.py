"""Adam and Muon, with a warm-up and a decay to zero, and a state that is plain tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from qae_studio.learning.replay import Replay
from qae_studio.learning.settings import TrainSettings

_MOMENTUM = 0.9
_WEIGHT_DECAY = 0.05
_MUON_GAIN = 3.0  # its steps are this much longer than Adam's usual ones
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Keller Jordan's coefficients
_ITERATIONS = 4


class Optimiser:
    """Muon takes the matrices, but for the pose head's, and Adam takes the rest.

    Built on the functional form: torch's classes import the compiler, which stalls the window.
    """

    def __init__(self, network: nn.Module, settings: TrainSettings) -> None:
        self._parameters = dict(network.named_parameters())
        self._settings = settings
        self._by_muon = [
            name
            for name, parameter in self._parameters.items()
            if settings.optimiser == "muon" and parameter.dim() > 1 and not name.startswith("head.")
        ]
        self._by_adam = [name for name in self._parameters if name not in self._by_muon]
        self.state = {f"mean.{name}": torch.zeros_like(p) for name, p in self._parameters.items()}
        for name in self._by_adam:
            self.state[f"variance.{name}"] = torch.zeros_like(self._parameters[name])
            self.state[f"count.{name}"] = self._parameters[name].new_zeros(())
        self._replay = Replay(self.directions, next(network.parameters()).device)

    def directions(self, gradients: dict[str, Tensor]) -> dict[str, Tensor]:
        """Muon's, with Nesterov's momentum. Their entries are of the size of Adam's usual ones."""
        directions = {}
        for name, gradient in gradients.items():
            ahead = gradient.lerp(self.state[f"mean.{name}"], _MOMENTUM**2).flatten(1)
            size = 0.2 * max(ahead.shape) ** 0.5
            directions[name] = orthogonalised(ahead).mul_(size).view_as(gradient)
        return directions

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], step: int) -> None:
        steps = self._settings.steps
        warm_up, decay = (step + 1) / min(200, 1 + steps / 10), (steps - step) / (0.7 * steps)
        rate = self._settings.learning_rate * min(warm_up, 1, decay)
        by_name = dict(zip(self._parameters, gradients, strict=True))
        if self._by_muon:
            directions = self._replay({name: by_name[name] for name in self._by_muon})
            for name, direction in directions.items():
                self.state[f"mean.{name}"].lerp_(by_name[name], 1 - _MOMENTUM)
                parameter = self._parameters[name].mul_(1 - _MUON_GAIN * rate * _WEIGHT_DECAY)
                parameter.sub_(direction, alpha=_MUON_GAIN * rate)

        means, variances, counts = (
            [self.state[f"{kind}.{name}"] for name in self._by_adam]
            for kind in ("mean", "variance", "count")
        )
        adamw(
            [self._parameters[name] for name in self._by_adam],
            [by_name[name].contiguous() for name in self._by_adam],
            means,
            variances,
            [],
            counts,
            fused=True,
            amsgrad=False,
            beta1=_MOMENTUM,
            beta2=0.99,
            lr=rate,
            weight_decay=_WEIGHT_DECAY,
            eps=1e-8,
            maximize=False,
        )


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with all but the faintest singular values brought near to one.

    Without this, what all shapes have in common fills the step, and their differences are learnt
    slowly. The iteration runs on the Gram matrix of the shorter side.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-20)
    gram = matrix @ matrix.T
    largest = gram.norm() + 1e-20  # a closer bound than the trace, which saves an iteration
    gram = gram / largest
    first, second, third = _NEWTON_SCHULZ
    whitening = None
    for left in reversed(range(_ITERATIONS)):
        factor = gram.addmm(gram, gram, beta=second, alpha=third)
        factor.diagonal().add_(first)
        whitening = factor if whitening is None else factor @ whitening
        if left:
            gram = factor @ gram @ factor
    assert whitening is not None
    return (whitening * largest.rsqrt()) @ matrix
