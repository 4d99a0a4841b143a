"""Add the quotient loss and a mirror group to your own autoencoder.

The signals are a tall bump and a short one, and half of them are mirrored. A plain autoencoder
spends some of its small code on which way they face. The quotient autoencoder need not.
"""

import torch
from torch import Tensor, nn

from qae_studio.nn import FiniteGroup, OrbitPooling, quotient_loss

MIRROR = FiniteGroup([lambda x: x, lambda x: x.flip(-1)])
LENGTH, CODE = 32, 2


def signals(count: int) -> Tensor:
    places = torch.linspace(-1, 1, LENGTH)
    tall, short = (0.2 + 0.6 * torch.rand(count, 1) for _ in range(2))
    bumps = (-30 * (places + tall) ** 2).exp() + 0.5 * (-30 * (places - short) ** 2).exp()
    return bumps.where(torch.rand(count, 1) < 0.5, bumps.flip(-1))


def layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.GELU(), nn.Linear(64, outputs))


def train(quotient: bool) -> nn.Sequential:
    torch.manual_seed(0)
    encoder, decoder = layers(LENGTH, CODE), layers(CODE, LENGTH)
    if quotient:
        encoder = OrbitPooling(encoder, MIRROR)  # the first change
    model = nn.Sequential(encoder, decoder)
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-2)
    for _ in range(500):
        x = signals(64)
        if quotient:
            loss = quotient_loss(model(x), x, MIRROR)  # the second
        else:
            loss = nn.functional.mse_loss(model(x), x)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return model.eval().requires_grad_(False)


if __name__ == "__main__":
    for name, model in {"plain": train(False), "quotient": train(True)}.items():
        torch.manual_seed(1)
        unseen = signals(1000)
        error = quotient_loss(model(unseen), unseen, MIRROR)  # either may answer with the mirror
        moved = (model[0](unseen) - model[0](unseen.flip(-1))).abs().max()
        print(f"{name}: error {error:.5f}; mirroring moves a code by up to {moved:.5f}")
