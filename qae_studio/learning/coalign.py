"""A common frame from blurred silhouettes alone, with no network.

It sorts posed shapes into groups, and matches taught examples.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from qae_studio.learning.sketches import cropped
from qae_studio.transforms.cube import CUBE, cell_sources
from qae_studio.transforms.family import Group

_SIDE = 16
DESCRIPTOR_SIZE = 2 * _SIDE**3
_MOST_ANCHORS = 256
_RESTARTS = 6
_CHUNK = 64
_TIE = 0.05
_LINKS = 20


def describe(grids: Tensor) -> Tensor:
    """Unit vectors on the CPU, whose dot products measure likeness.

    One half is the grid as it is. The other is the grid stretched to a cube, without which a
    squat chair would sooner lie on a tall one's back than stand beside it.
    """
    whole = grids.float().cpu()
    views = [view for grid in whole for view in (grid, cropped(grid))]
    small = torch.cat([functional.adaptive_avg_pool3d(view[None], _SIDE) for view in views])
    steps = torch.arange(_SIDE).float()
    gaps = steps - steps[:, None]
    blur = (-(gaps**2) / (2 * 0.8**2)).exp() * (gaps.abs() < 4)
    for _ in range(3):
        small = (small @ blur).permute(0, 3, 1, 2)
    # The root keeps a solid seat from drowning out the legs.
    return functional.normalize(small.flatten(1).sqrt()).view(len(grids), -1) / 2**0.5


_SOURCES = np.hstack([cell_sources(_SIDE), cell_sources(_SIDE) + _SIDE**3])


def likeness(descriptors: Tensor, references: Tensor, sources: np.ndarray = _SOURCES) -> Tensor:
    """(N, order, M): each rotation of each descriptor against each reference."""
    entries, order = descriptors.T.contiguous(), torch.from_numpy(sources)
    return torch.stack([entries.index_select(0, turn).T @ references.T for turn in order], dim=1)


def frame_scores(descriptors: Tensor) -> np.ndarray:
    """(N, 24): how well each rotation lays a shape on its likes, once they share a frame."""
    order = np.random.default_rng(0).permutation(len(descriptors))
    anchors = order[:_MOST_ANCHORS]
    among = likeness(descriptors[anchors], descriptors[anchors])
    if len(anchors) == 1:
        return among[:, :, 0].numpy()
    among.diagonal(dim1=0, dim2=2).zero_()  # a shape is no evidence for its own pose
    starts = (synchronise(among, CUBE), _settle_on_mean(descriptors[anchors]))
    poses = max(
        (_follow_neighbours(among, start) for start in starts),
        key=lambda poses: _neighbour_votes(among, poses).max(axis=1).sum(),
    )

    scores = np.empty((len(descriptors), CUBE.order), np.float32)
    scores[anchors] = _neighbour_votes(among, poses)
    for start in range(len(anchors), len(order), _CHUNK):
        chunk = order[start : start + _CHUNK]
        alike = likeness(descriptors[chunk], descriptors[anchors])
        scores[chunk] = _neighbour_votes(alike, poses)
    return scores


def landing_frames(
    scores: np.ndarray, poses: np.ndarray, group: Group = CUBE, tie: float = _TIE
) -> np.ndarray:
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


def _neighbour_votes(alike: Tensor, poses: np.ndarray) -> np.ndarray:
    # <h x, a y> = <a⁻¹ h x, y>
    relative = torch.from_numpy(CUBE.product[CUBE.inverse[poses]].T)
    posed = alike.gather(1, relative.expand(len(alike), -1, -1))
    neighbours = int(np.clip(len(poses) // 6, 1, 16))
    return posed.topk(neighbours, dim=2).values.mean(dim=2).numpy()


def _follow_neighbours(among: Tensor, poses: np.ndarray) -> np.ndarray:
    # One at a time: two shapes that both turn to meet each other would never meet.
    for _ in range(2):
        for shape in range(len(poses)):
            poses[shape] = _neighbour_votes(among[shape : shape + 1], poses).argmax()
    return poses


def synchronise(among: Tensor, group: Group) -> np.ndarray:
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


def _settle_on_mean(descriptors: Tensor) -> np.ndarray:
    """Turn every shape onto the mean and take the mean again; keep the sharpest of several runs."""
    sources = torch.from_numpy(_SOURCES)
    backwards = sources[CUBE.inverse]
    runs = []
    for start in descriptors[:_RESTARTS]:
        mean, poses = start, torch.full((len(descriptors),), -1)
        for _ in range(12):
            previous, poses = poses, (descriptors @ mean[backwards].T).argmax(dim=1)
            if poses.equal(previous):
                break
            mean = descriptors.gather(1, sources[poses]).mean(dim=0)
        runs.append((float(mean.norm()), poses.numpy()))
    return max(runs, key=lambda run: run[0])[1]
