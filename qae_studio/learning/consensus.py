"""The warm start: the poses in which each shape's pose is best predicted from all the others'.

The predictor is a Gaussian process over every rotation of every shape, so it weighs most what
tells the poses apart, and a hundred near copies count for little more than one.
"""

from functools import cache

import numpy as np
import torch
from scipy.cluster.hierarchy import linkage
from torch import Tensor

from qae_studio.learning.coalign import likeness, synchronise
from qae_studio.learning.sketches import Sketches
from qae_studio.transforms.family import Group

MOST_ANCHORS = 320  # shapes that are solved for together; any others are predicted from them
_RIDGE = 0.5
_ROUNDS = 6
_MARK_WEIGHT = 3.0  # of an aligned shape, in drawing its likes to its frame
_MOST_FRAMES = 3  # that are tried, of those that the aligned shapes suggest


def pose_scores(
    descriptors: Tensor, aligned: np.ndarray, kind: Sketches, most_anchors: int = MOST_ANCHORS
) -> np.ndarray:
    """(N, order): near 1 for the rotation that takes a shape to the common frame, else near 0.

    That frame is the `aligned` shapes' own or, with none, the one that most shapes stand in.
    The first shapes are the anchors, so any aligned ones should come first.
    """
    group, anchors = kind.group, descriptors[:most_anchors]
    if len(anchors) == 1:
        return np.eye(1, group.order).repeat(len(descriptors), axis=0)
    alike, pinned = likeness(descriptors, anchors, kind.sources), aligned[: len(anchors)]
    among = alike[: len(anchors)]
    usual = (1 - among).amin(dim=1).median().clamp(min=0.02)
    kernel = (kind.sharpness / usual * (alike - 1)).exp()
    precision = _inverse(kernel[: len(anchors)], group)
    own = precision[:, 0].diagonal().numpy().copy()
    pulls = -precision.numpy() * (1 - np.eye(len(anchors), dtype=np.float32))[:, None]

    poses = _best_poses(pulls, among, pinned, group)

    left_out = _summed(pulls, poses, group) / own[:, None]
    weights = torch.from_numpy(_summed(precision.numpy(), poses, group))
    turned = weights[:, group.product[:, group.inverse]]  # <h x, g y> = <g⁻¹ h x, y>
    predicted = torch.einsum("ikj,jhk->ih", kernel[len(anchors) :], turned)
    return np.concatenate([left_out, predicted.numpy()])


def _best_poses(pulls: np.ndarray, among: Tensor, pinned: np.ndarray, group: Group) -> np.ndarray:
    search = _Search(pulls, among.numpy(), np.zeros_like(pinned), group)
    apart = among.clone()
    apart.diagonal(dim1=0, dim2=2).zero_()  # a shape is no evidence for its own pose
    poses = search.best_from([synchronise(apart, group), among[:, :, 0].argmax(dim=1).numpy()])

    votes = np.bincount(poses[pinned] if pinned.any() else poses)
    frames = np.argsort(-votes, kind="stable")[: min(np.count_nonzero(votes), _MOST_FRAMES)]
    starts = [group.product[group.inverse[frame], poses] for frame in frames]
    if not starts[0][pinned].any():
        return starts[0]
    # The marks show that some family is in a frame of its own, and it may be most marks' family.
    weights = np.where(pinned, np.float32(_MARK_WEIGHT), np.float32(1))
    search = _Search(pulls * weights * weights[:, None, None], among.numpy(), pinned, group)
    return search.best_from([start * ~pinned for start in starts])


class _Search:
    """Tables here are (N, order, N): a rotation of one shape, against another shape."""

    def __init__(
        self, pulls: np.ndarray, among: np.ndarray, pinned: np.ndarray, group: Group
    ) -> None:
        self._pulls, self._among, self._pinned, self._group = pulls, among, pinned, group

    def best_from(self, starts: list[np.ndarray]) -> np.ndarray:
        return max(map(self._settled, starts), key=self._agreement)

    def _agreement(self, poses: np.ndarray) -> float:
        return float(self._as_posed(self._pulls, poses, slice(1)).sum())

    def _settled(self, poses: np.ndarray) -> np.ndarray:
        """Turns single shapes, and whole families that would hold each other in a wrong frame."""
        product, inverse, poses = self._group.product, self._group.inverse, poses.copy()
        for _ in range(_ROUNDS):
            before, pulls = poses.copy(), self._as_posed(self._pulls, poses, slice(None))
            for family in _families(self._as_posed(self._among, poses, slice(1))[:, 0]):
                free = family[~self._pinned[family]]
                theirs = pulls[free].sum(axis=0)
                gains = theirs.sum(axis=1) - theirs[:, free].sum(axis=1)
                turn = gains.argmax()
                if gains[turn] > gains[0] + 1e-4:
                    poses[free] = product[turn, poses[free]]
                    pulls[free] = pulls[free][:, product[:, turn]]
                    pulls[:, :, free] = pulls[:, :, free][:, product[inverse[turn]]]
            if np.array_equal(poses, before):
                break
        return poses

    def _as_posed(self, table: np.ndarray, poses: np.ndarray, turns: slice) -> np.ndarray:
        """The same table for the shapes in these poses, under some further turns."""
        product, inverse = self._group.product, self._group.inverse
        turned = product[turns][:, poses].T
        return np.take_along_axis(table, product[inverse[poses]].T[turned], axis=1)


def _families(alike: np.ndarray) -> list[np.ndarray]:
    """Single shapes, and then ever larger clusters, up to about half of all."""
    count = len(alike)
    families = list(np.arange(count)[:, None])
    gaps = (1 - alike)[np.triu_indices(count, 1)].clip(0)
    for first, second in linkage(gaps, "average")[:, :2].astype(int):
        families.append(np.concatenate([families[first], families[second]]))
    return [family for family in families if len(family) <= 0.6 * count]


def _summed(table: np.ndarray, poses: np.ndarray, group: Group) -> np.ndarray:
    """(N, order): each rotation of a shape, against all the shapes in their poses."""
    relative = group.product[group.inverse[poses]].T
    return table[:, relative, np.arange(len(poses))].sum(axis=2)


def _inverse(kernel: Tensor, group: Group) -> Tensor:
    """Of the kernel's matrix over all rotations of all shapes, which is (N × order) a side.

    The group's Fourier transform parts it into a few blocks of at most 3 N a side.
    """
    count, inverse = len(kernel), torch.zeros_like(kernel)
    for matrices in _representations(group):
        size = matrices.shape[1]
        block = torch.einsum("igj,gab->ibja", kernel, matrices).reshape(count * size, -1)
        block.diagonal().add_(_RIDGE * block.diagonal().mean().clamp(min=0.05))
        blocks = block.inverse().unflatten(0, (count, size)).unflatten(2, (count, size))
        # Planar turns are pairs of complex representations, and would count twice.
        weight = size / torch.einsum("gaa->g", matrices).square().sum()
        inverse += weight * torch.einsum("ibja,gab->igj", blocks, matrices)
    return inverse


@cache
def _representations(group: Group) -> list[Tensor]:
    """The real irreducible ones (order, d, d), but for the constant one, which holds no pose.

    They act on the eigenspaces of a random symmetric matrix that commutes with the group.
    """
    draws = np.random.default_rng(0).normal(size=group.order)
    values, vectors = np.linalg.eigh((draws + draws[group.inverse])[group.product[group.inverse]])
    by_character: dict[tuple[float, ...], np.ndarray] = {}
    for basis in np.split(vectors, np.flatnonzero(np.diff(values) > 1e-8) + 1, axis=1):
        matrices = np.einsum("gha,hb->gab", basis[group.product], basis)
        by_character[tuple(matrices.trace(axis1=1, axis2=2).round(4))] = matrices
    del by_character[(1.0,) * group.order]
    return [torch.tensor(matrices).float() for matrices in by_character.values()]
