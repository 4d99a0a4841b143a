"""The document's meshes as the 3D warps see them."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from qae_studio.files.meshes import read_shape
from qae_studio.files.seal import Seal
from qae_studio.geometry.pose import Pose
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond import Standing
from qae_studio.inference.correspond.facing import CERTAIN, FRONTLESS, UNKNOWN
from qae_studio.session.derived import Derived, Key, in_workers
from qae_studio.session.preview import drawable, lighten
from qae_studio.session.state import SessionState
from qae_studio.workflows.match.solids import Stance

_MOST_DETAIL = 60_000  # faces or points; a larger shape is kept as a light copy


class Surfaces:
    """Each is prepared from its file, in its present pose, while anyone wants it."""

    def __init__(self, session: SessionState) -> None:
        self._session = session
        self._wanted: dict[Hashable, list[Path]] = {}
        self._standing = Derived[Path, Standing](
            session.jobs, "surfaces", in_workers(_read), at_once=8
        )
        self.values, self.errors = self._standing.values, self._standing.errors
        self.stored = self._standing.stored

    def want(self, who: Hashable, paths: Iterable[Path]) -> None:
        """Call it again after any change of the document. The first paths come first."""
        self._wanted[who] = list(paths)
        keys = {p: self._key(p) for own in (self._wanted[who], *self._wanted.values()) for p in own}
        self._standing.want({path: key for path, key in keys.items() if key})

    def stance(self, path: Path) -> Stance:
        """Also of a shape that has left the document, with points still on it."""
        row = self._session.document.rows.get(path)
        if row is None:
            kept = self._standing.keys.get(path)
            return Stance(*kept[:2]) if kept else Stance(None, UNKNOWN)
        if row.checked:
            return Stance(row.rotation, FRONTLESS if row.is_frontless else CERTAIN)
        if row.rotation is None or not row.candidates:
            return Stance(row.rotation, CERTAIN if row.sure else UNKNOWN)
        return Stance.posed(Pose(row.rotation, None, row.confidence, "aligned", "", row.candidates))

    def _key(self, path: Path) -> Key | None:
        session = self._session
        row, loaded = session.document.rows.get(path), session.shapes.get(path)
        if row and (loaded is None or (row.pending and not session.model_error)):
            return None
        return *self.stance(path), loaded and loaded.stamp


def _read(path: Path, rotation: np.ndarray | None, odds: np.ndarray, _: Seal | None) -> Standing:
    """Runs in a reader process."""
    standing = Stance(rotation, odds).of(read_shape(path))
    shape = standing.surface.shape
    if (len(shape.faces) or len(shape.vertices)) <= _MOST_DETAIL:
        return standing
    light, (low, high) = lighten(drawable(shape)), shape.bounds()
    shape = Shape(light.vertices.astype(float) * (high - low).max() + (low + high) / 2, light.faces)
    return replace(standing, surface=replace(standing.surface, shape=shape))
