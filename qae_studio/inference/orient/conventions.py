"""How the files of a folder stand, inferred from all of them, as a prior for each.

A hypothesis is a usual pose, and the shares of shapes that stray from it, that keep its up but not
its front, and that lie askew. There are few enough to weigh them all exactly. In a jumble, those
in which every shape strays win, and their prior is flat.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import softmax

from qae_studio.files.places import stable_path
from qae_studio.geometry.cube import POSES_OF_UP, ROTATIONS, UP_OF, UPS
from qae_studio.geometry.frames import AXES, Frame, axis_name
from qae_studio.geometry.sampling import spread_indices
from qae_studio.inference.orient.evidence import Evidence

# Each share, with the chance of it before any shape is seen.
_STRAYS = {0.003: 0.5, 0.03: 0.2, 0.1: 0.16, 0.25: 0.04, 0.5: 0.02, 1.0: 0.08}
_OTHER_FRONTS = {0.05: 0.4, 0.4: 0.35, 1.0: 0.25}
_ASKEW_STRAYS = {0.02: 0.6, 0.4: 0.2, 0.98: 0.2}
_YAWED = 0.02  # stands upright, but not square to the axes
_DECLARED_UP, _RIVAL_UP, _OTHER_UP = 0.92, 0.06, 0.005  # the rival of Y is Z, and of Z, Y
_USUAL_FRONT = 0.55

_FEWEST = 3  # shapes for a folder to stand alone; libraries often give each asset a folder
_MOST_CLIMBED = 2
_ALIKE = (0.86, 0.96)  # cosines at which two shapes start to count as one, and do so in full
_COMPARED = 400
_LEVEL_COSINE = np.cos(np.radians(4))
_CHUNK = 1024


@dataclass(frozen=True)
class Convention:
    folder: Path
    members: tuple[Path, ...]
    declared_up: str
    up: str | None  # in the files' own axes; None in a jumble, or if too few shapes tell
    followers: int  # the members that stand so

    @property
    def words(self) -> str:
        count = len(self.members)
        if self.up is None:
            return f"no common up was found for these {count}"
        some = "these" if self.followers == count else f"{self.followers} of these"
        return f"{some} {count} are {self.up.removeprefix('+')}-up"


def infer(shapes: Mapping[Path, Evidence]) -> tuple[dict[Path, np.ndarray], list[Convention]]:
    """Each shape's prior over its poses, from its format and the others; and what was found."""
    priors: dict[Path, np.ndarray] = {}
    found = []
    for folder, members in folders({path: shape.frame.up for path, shape in shapes.items()}):
        evidence = [shapes[path] for path in members]
        by_shape, up = _weigh(evidence)
        priors.update(zip(members, by_shape, strict=True))
        if len(members) >= _FEWEST:
            best = (
                e.rotations[(e.odds * p).argmax()] for e, p in zip(evidence, by_shape, strict=True)
            )
            followers = sum(bool(r[1] @ AXES[up] > _LEVEL_COSINE) for r in best) if up else 0
            found.append(Convention(folder, members, evidence[0].frame.up, up, followers))
    return priors, found


def prior_alone(shape: Evidence) -> np.ndarray:
    return _weigh([shape])[0][0]


def folders(declared_ups: Mapping[Path, str]) -> list[tuple[Path, tuple[Path, ...]]]:
    """The files that are heard together: those of one folder whose formats declare the same up."""
    homes = {path: (stable_path(path).parent, up) for path, up in declared_ups.items()}
    for _ in range(_MOST_CLIMBED):
        counts = Counter(homes.values())
        for path, (folder, up) in homes.items():
            if counts[folder, up] < _FEWEST:
                homes[path] = folder.parent, up
    members = defaultdict(list)
    for path in sorted(homes):
        members[homes[path]].append(path)
    return [(folder, tuple(paths)) for (folder, _), paths in sorted(members.items())]


def _weigh(shapes: Sequence[Evidence]) -> tuple[list[np.ndarray], str | None]:
    frame = shapes[0].frame
    chances, log_prior, usual_up = _hypotheses(frame.up)
    odds = np.array([shape.odds @ _kinds(shape) for shape in shapes])
    weights = _weights([shape.features for shape in shapes], odds[:, POSES_OF_UP].sum(axis=2))

    def votes() -> Iterable[np.ndarray]:
        for rows in (slice(start, start + _CHUNK) for start in range(0, len(shapes), _CHUNK)):
            yield weights[rows, None] * np.log(odds[rows] @ chances.T)

    total = log_prior + sum(chunk.sum(axis=0) for chunk in votes())
    # A shape does not vote on its own prior.
    priors = np.concatenate([softmax(total - chunk, axis=1) @ chances for chunk in votes()])
    ups = np.bincount(usual_up, softmax(total), 7)[:6]
    up = axis_name(frame.matrix @ UPS[ups.argmax()]) if ups.max() > 0.5 else None
    return [_kinds(shape) @ prior for shape, prior in zip(shapes, priors, strict=True)], up


def _kinds(shape: Evidence) -> np.ndarray:
    """(poses, 31): each is one of the file's 24, or askew, and then perhaps has one of its ups."""
    kinds = np.zeros((len(shape.odds), 31))
    kinds[:24, :24] = np.eye(24)
    ups = shape.rotations[24:, 1] @ shape.frame.matrix
    kinds[24:, 24:] = np.column_stack([ups @ UPS.T > _LEVEL_COSINE, np.ones(len(ups))])
    return kinds


@cache
def _hypotheses(declared_up: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(H, 31) chances of a pose of each kind; log priors; the usual up, or 6 for none."""
    declared = Frame.with_up(declared_up).matrix
    rival = "+Y" if declared_up == "+Z" else "+Z"
    kinds = _STRAYS, _OTHER_FRONTS, _ASKEW_STRAYS
    stray, turned, askew = np.array(list(product(*kinds))).T[..., None]
    of_shares = np.prod(list(product(*(kind.values() for kind in kinds))), axis=1)
    rows = []
    for pose, up in enumerate(UP_OF):
        name = axis_name(declared @ UPS[up])
        usual = np.allclose(ROTATIONS[pose] @ declared.T, Frame.with_up(name).matrix.T)
        chance = {declared_up: _DECLARED_UP, rival: _RIVAL_UP}.get(name, _OTHER_UP)
        chance *= _USUAL_FRONT if usual else (1 - _USUAL_FRONT) / 3
        kept = (1 - turned) * (np.arange(24) == pose) + turned / 4 * (up == UP_OF)
        square = (1 - stray) * (1 - _YAWED) * kept + stray * (1 - askew) / 24
        yawed = (1 - stray) * _YAWED / 4 * (np.arange(6) == up)
        ups = np.where(stray[:, 0] < 0.5, up, 6)
        rows.append((np.hstack([square, yawed, stray * askew / 24]), chance * of_shares, ups))
    chances, priors, ups = map(np.concatenate, zip(*rows, strict=True))
    return chances, np.log(priors), ups


def _weights(features: list[np.ndarray], ups: np.ndarray) -> np.ndarray:
    """Near copies that stand alike share one vote: the model errs on all of them or on none."""
    width = max(map(len, features))
    rows = np.array([each if len(each) else np.zeros(width) for each in features], np.float32)
    compared = spread_indices(len(rows), _COMPARED)
    alike = np.interp(rows @ rows[compared].T, _ALIKE, (0, 1))
    alike *= np.square(np.sqrt(ups) @ np.sqrt(ups[compared]).T)
    alike[compared, np.arange(len(compared))] = 0
    return 1 / (1 + alike.sum(axis=1) * len(rows) / len(compared))
