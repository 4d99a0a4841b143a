"""Co-alignment: the poses in which each shape's pose is best predicted from all the others'.

This one solver serves the warm start, the training monitor and Groups. It needs no network.
The predictor is a Gaussian process over every rotation of every shape, so it weighs most what
tells the poses apart, and a hundred near copies count for little more than one.
"""

from functools import cache, cached_property

import numpy as np
import torch
from scipy.cluster.hierarchy import linkage
from torch import Tensor

from qae_studio.learning.coalign import likeness
from qae_studio.learning.sketches import Sketches
from qae_studio.transforms.family import Group

MOST_ANCHORS = 320  # shapes that are solved for together; any others are predicted from them
_RIDGE = 0.5
_ROUNDS = 6
_LINKS = 20  # near neighbours of a shape
_MARK_WEIGHT = 3.0  # of an aligned shape, in drawing its likes to its frame
_MOST_FRAMES = 3  # that are tried, of those that the aligned shapes suggest


def pose_scores(
    descriptors: Tensor, aligned: np.ndarray, kind: Sketches, most_anchors: int = MOST_ANCHORS
) -> np.ndarray:
    """(N, order): near 1 for the rotation that takes a shape to the common frame, else near 0.

    That frame is the `aligned` shapes' own or, with none, the one that most shapes stand in.
    The first shapes are the anchors, so any aligned ones should come first.
    """
    if len(descriptors[:most_anchors]) == 1:
        return np.eye(1, kind.group.order).repeat(len(descriptors), axis=0)
    consensus = Consensus(descriptors, kind, most_anchors)
    return consensus.scores(consensus.poses(aligned))


def landing_frames(scores: np.ndarray, poses: np.ndarray, group: Group, tie: float) -> np.ndarray:
    """For each shape in its pose, the rotation that would take it on to the common frame.

    A shape that fits several frames about as well joins the one that most shapes fit, so that
    neither a symmetry nor a near tie makes a group of its own.
    """
    posed = np.take_along_axis(scores, group.product[:, poses].T, axis=1)
    fits = posed >= posed.max(axis=1, keepdims=True) - tie
    frames = np.full(len(scores), -1)
    while (left := frames < 0).any():
        frame = (fits[left] * (10 + posed[left])).sum(axis=0).argmax()
        frames[left & fits[:, frame]] = frame
    return frames


class Consensus:
    """The process over a set's first shapes, its anchors. Poses here are theirs alone."""

    def __init__(
        self,
        descriptors: Tensor,
        kind: Sketches,
        most_anchors: int = MOST_ANCHORS,
        reach: float = 0.02,
    ) -> None:
        """The kernel reaches as far as two shapes usually lie apart, and at least `reach`."""
        self._group, anchors = kind.group, descriptors[:most_anchors]
        count = self._count = len(anchors)
        alike = likeness(descriptors, anchors, kind.sources)
        self._among = alike[:count]
        usual = (1 - self._among).amin(dim=1).median().clamp(min=reach)
        self._kernel = (kind.sharpness / usual * (alike - 1)).exp()
        self._precision = _inverse(self._kernel[:count], self._group).numpy()
        self._own = self._precision[:, 0].diagonal().copy()
        self._pulls = -self._precision * (1 - np.eye(count, dtype=np.float32))[:, None]

    def scores(self, poses: np.ndarray) -> np.ndarray:
        """(N, order) for all the shapes: what the anchors predict, each leaving itself out."""
        group = self._group
        left_out = _summed(self._pulls, poses, group) / self._own[:, None]
        weights = torch.from_numpy(_summed(self._precision, poses, group))
        turned = weights[:, group.product[:, group.inverse]]  # <h x, g y> = <g⁻¹ h x, y>
        predicted = torch.einsum("ikj,jhk->ih", self._kernel[self._count :], turned)
        return np.concatenate([left_out, predicted.numpy()])

    def poses(self, aligned: np.ndarray) -> np.ndarray:
        group, pinned = self._group, aligned[: self._count]
        poses = self._unguided
        votes = np.bincount(poses[pinned] if pinned.any() else poses)
        frames = np.argsort(-votes, kind="stable")[: min(np.count_nonzero(votes), _MOST_FRAMES)]
        starts = [group.product[group.inverse[frame], poses] for frame in frames]
        if not starts[0][pinned].any():
            return starts[0]
        # The marks show that some family is in a frame of its own, perhaps most marks' family.
        return self._search(pinned).best_from([start * ~pinned for start in starts])

    def poses_leaning(self, leanings: np.ndarray, aligned: np.ndarray) -> np.ndarray:
        """With what else is known of each pose (N, order), in the units of the scores."""
        pinned, leanings = aligned[: self._count], leanings[: self._count]
        if self._count == 1:
            return leanings.argmax(axis=1) * ~pinned
        frames = self._group.product[:, self._unguided]
        fitting = frames[leanings[np.arange(self._count), frames].sum(axis=1).argmax()]
        search = self._search(pinned, leanings * self._own[:, None])
        return search.best_from([start * ~pinned for start in (leanings.argmax(axis=1), fitting)])

    @cached_property
    def _unguided(self) -> np.ndarray:
        apart = self._among.clone()
        apart.diagonal(dim1=0, dim2=2).zero_()  # a shape is no evidence for its own pose
        starts = [_synchronise(apart, self._group), self._among[:, :, 0].argmax(dim=1).numpy()]
        return self._search(np.zeros(self._count, bool)).best_from(starts)

    def _search(self, pinned: np.ndarray, leanings: np.ndarray | None = None) -> "_Search":
        weights = np.where(pinned, np.float32(_MARK_WEIGHT), np.float32(1))
        if leanings is None:
            leanings = np.zeros((self._count, self._group.order), np.float32)
        pulls = self._pulls * weights * weights[:, None, None]
        return _Search(pulls, self._among.numpy(), pinned, leanings, self._group)


class _Search:
    """Tables here are (N, order, N): a rotation of one shape, against another shape."""

    def __init__(
        self,
        pulls: np.ndarray,
        among: np.ndarray,
        pinned: np.ndarray,
        leanings: np.ndarray,
        group: Group,
    ) -> None:
        self._leanings = leanings
        self._pulls, self._among, self._pinned, self._group = pulls, among, pinned, group

    def best_from(self, starts: list[np.ndarray]) -> np.ndarray:
        return max(map(self._settled, starts), key=self._agreement)

    def _agreement(self, poses: np.ndarray) -> float:
        leaning = self._leanings[np.arange(len(poses)), poses].sum()
        return float(self._as_posed(self._pulls, poses, slice(1)).sum() / 2 + leaning)

    def _settled(self, poses: np.ndarray) -> np.ndarray:
        """Turns single shapes, and whole families that would hold each other in a wrong frame."""
        product, inverse, poses = self._group.product, self._group.inverse, poses.copy()
        for _ in range(_ROUNDS):
            before, pulls = poses.copy(), self._as_posed(self._pulls, poses, slice(None))
            for family in _families(self._as_posed(self._among, poses, slice(1))[:, 0]):
                free = family[~self._pinned[family]]
                theirs = pulls[free].sum(axis=0)
                gains = theirs.sum(axis=1) - theirs[:, free].sum(axis=1)
                gains += self._leanings[free, product[:, poses[free]]].sum(axis=1)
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


def _synchronise(among: Tensor, group: Group) -> np.ndarray:
    """The poses that agree best with the rotations between near neighbours, all at once.

    Two kinds of shape that share no mean are still joined by the shapes between them. The leading
    eigenvectors of the matrix of those rotations hold every pose, up to one common turn.
    """
    count = len(among)
    fixed, axes = np.linalg.eigh(group.rotations.mean(axis=0))
    moved = axes[:, fixed < 0.5]  # planar rotations leave one axis alone
    turns, size = moved.T @ group.rotations @ moved, moved.shape[1]

    nearest = among.amax(dim=1).topk(min(_LINKS, count - 1), dim=1).indices
    links = torch.zeros(count, count).scatter_(1, nearest, 1.0)
    links = links + links.T
    links = links * links.sum(dim=0).rsqrt() * links.sum(dim=1, keepdim=True).rsqrt()
    chances = ((among / 0.005).softmax(dim=1) * links[:, None]).numpy()
    matrix = np.einsum("igj,gba->iajb", chances, turns, optimize=True).reshape(count * size, -1)
    blocks = np.linalg.eigh(matrix + matrix.T)[1][:, -size:].reshape(count, size, size)
    left, _, right = np.linalg.svd(blocks[np.abs(np.linalg.det(blocks)).argmax()])
    return np.einsum("gab,iab->ig", turns, left @ right @ blocks.mT).argmax(axis=1)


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
