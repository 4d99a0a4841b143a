"""The orienter's loss. Where no front is known, it is taken over the quotient by the four yaws."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from qae_studio.geometry.cube import POSES_OF_UP, ROTATIONS, UPS, YAWS, nearest_rotation
from qae_studio.learning.orienter.network import Answers
from scripts.orienter.labels import UNLABELLED, Front
from scripts.orienter.pool import Pool
from scripts.orienter.variation import MIRRORED, PAIRED, rows_of

_SLIP = 0.02  # the chance that a maker's up is not the one that the geometry suggests
_SQUARE_DEGREES, _EDGE_DEGREES = 5.5, 1.2
_FRONT_DEGREES = 25.0  # a shape that is turned further than this has no one front among the axes
_PACK_MEMORY = 0.995


class Objective:
    def __init__(self, pool: Pool, tilt_weight: float) -> None:
        device = pool.packs.device
        self._pool, self._tilt_weight = pool, tilt_weight
        self._ups = torch.tensor(UPS, device=device).float()
        self._rotations = torch.tensor(ROTATIONS, device=device).float()
        self._poses_of_up = torch.tensor(POSES_OF_UP, device=device)
        mirrored = [YAWS.tolist().index(nearest_rotation(ROTATIONS[yaw].T)) for yaw in YAWS]
        self._mirrored = torch.tensor(mirrored, device=device)
        # How often each pack's shapes take each yaw. Most of a pack's fronts agree.
        self.pack_yaws = torch.full((int(pool.packs.max()) + 1, 4), 10.0, device=device)

    def __call__(self, answers: Answers, indices: Tensor, turns: Tensor) -> dict[str, Tensor]:
        rows = torch.arange(len(indices), device=indices.device)
        fronts, categories = self._pool.fronts[indices], self._pool.categories[indices]
        fronts[rows_of(PAIRED, len(rows))] = Front.UNKNOWN
        categories[rows_of(PAIRED, len(rows))] = UNLABELLED

        true_up = turns[:, :, 1]
        upright, up = (true_up @ self._ups.T).max(1)
        tilt = upright.clamp(max=1).acos().rad2deg()
        traces = torch.einsum("bij,gij->bg", turns, self._rotations)
        off_axes = _degrees(traces.amax(1))

        by_up = answers.poses.log_softmax(1)[:, self._poses_of_up]
        ups = by_up.logsumexp(2)
        yaws = by_up[rows, up].log_softmax(1)
        has_front = (fronts == Front.KNOWN) | (fronts == Front.LATENT)
        squarely = _degrees(traces[:, 0]) < _FRONT_DEGREES
        tilt_error = (answers.ups[rows, up] - true_up).square().sum(1).add(1e-4).sqrt()
        return {
            "up": -((1 - _SLIP) * ups[rows, up] + _SLIP * ups.mean(1)).mean(),
            "front": 0.7 * self._front(yaws, indices, fronts, squarely).mean(),
            "tilt": self._tilt_weight * tilt_error.mean(),
            "level": 0.5 * _near(answers.level, tilt),
            "square": 0.5 * _near(answers.square, off_axes),
            "has_front": binary_cross_entropy_with_logits(
                answers.has_front, 0.02 + 0.96 * has_front, 0.3 * (fronts != Front.UNKNOWN)
            ),
            "category": 0.3
            * cross_entropy(
                answers.categories, categories, ignore_index=UNLABELLED, label_smoothing=0.01
            ),
        }

    def _front(self, yaws: Tensor, indices: Tensor, fronts: Tensor, squarely: Tensor) -> Tensor:
        yaws = yaws.clone()
        yaws[MIRRORED] = yaws[MIRRORED].index_select(1, self._mirrored)
        packs = self._pool.packs[indices]
        usual = self.pack_yaws[packs] + 0.1
        with_pack = yaws + (usual / usual.sum(1, True)).log()
        latent = (fronts == Front.LATENT) & squarely
        self.pack_yaws.mul_(_PACK_MEMORY).index_add_(
            0, packs, with_pack.detach().softmax(1) * latent[:, None]
        )
        alike = -yaws.mean(1) - torch.tensor(4.0).log()
        known = (fronts == Front.KNOWN) & squarely
        loss = torch.where(known, -yaws[:, 0], 0) + torch.where(latent, -with_pack.logsumexp(1), 0)
        return loss + alike * torch.where(fronts == Front.NONE, 1, _SLIP)


def _degrees(traces: Tensor) -> Tensor:
    return ((traces - 1) / 2).clamp(-1, 1).acos().rad2deg()


def _near(logits: Tensor, degrees: Tensor) -> Tensor:
    truth = ((_SQUARE_DEGREES - degrees) / _EDGE_DEGREES).sigmoid()
    return binary_cross_entropy_with_logits(logits, truth)
