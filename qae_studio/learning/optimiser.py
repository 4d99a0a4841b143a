"""Adam with a warm-up and a decay to zero, and a state that is plain tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw


class Adam:
    """Built on the functional form: torch's class imports the compiler, which stalls the window."""

    def __init__(self, network: nn.Module, learning_rate: float, steps: int) -> None:
        self._parameters = dict(network.named_parameters())
        self._learning_rate = learning_rate
        self._steps = steps
        self.state: dict[str, Tensor] = {}
        for name, parameter in self._parameters.items():
            self.state[f"mean.{name}"] = torch.zeros_like(parameter)
            self.state[f"variance.{name}"] = torch.zeros_like(parameter)
            self.state[f"count.{name}"] = parameter.new_zeros(())

    def step(self, gradients: Sequence[Tensor], step: int) -> None:
        warm_up = (step + 1) / min(200, 1 + self._steps / 10)
        decay = (self._steps - step) / (0.7 * self._steps)
        means, variances, counts = (
            [self.state[f"{kind}.{name}"] for name in self._parameters]
            for kind in ("mean", "variance", "count")
        )
        with torch.no_grad():
            adamw(
                list(self._parameters.values()),
                [gradient.contiguous() for gradient in gradients],
                means,
                variances,
                [],
                counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=self._learning_rate * min(warm_up, 1, decay),
                weight_decay=0.05,
                eps=1e-8,
                maximize=False,
            )
