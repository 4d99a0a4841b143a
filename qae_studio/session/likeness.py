"""A library's duplicates, and the shapes most like one. Each is looked for only while wanted."""

from pathlib import Path

import numpy as np

from qae_studio.inference import duplicates, similar
from qae_studio.session.derived import Derived, in_turn, in_workers
from qae_studio.session.events import Event
from qae_studio.session.loaded import Loaded
from qae_studio.session.state import SessionState

MOST_SIMILAR = 24


class Likeness:
    """Each answer is None until it is whole. Ask again on `changed`."""

    def __init__(self, session: SessionState) -> None:
        self._session = session
        self.changed = Event()
        self._keys = Derived[Path, np.ndarray](session.jobs, "likeness", in_workers(_key))
        # By each bucket's first file.
        self._sets = Derived[Path, list[list[Path]]](session.jobs, "likeness", in_workers(_sets))
        self._looks = Derived[Path, np.ndarray](session.jobs, "looks", in_turn(_looks))
        self._bucketed: dict[Path, Loaded] = {}
        for each in (self._keys, self._sets, self._looks):
            each.finished.connect(self.changed.emit)

    def copies(self) -> list[list[Path]] | None:
        """Sets of files that hold one shape. Each starts with the one to keep."""
        session = self._session
        if session.is_reading:
            return None
        shapes = {row.path: session.shapes[row.path] for row in session.ready_rows()}
        if shapes != self._bucketed:
            self._keys.want({path: (loaded.stamp,) for path, loaded in shapes.items()})
            if self._keys.lacking:
                return None
            self._bucketed, keys = shapes, self._keys.values
            buckets = duplicates.buckets({p: keys[p] for p in shapes if p in keys})
            self._sets.want(
                {min(b): ([*b], [*b.values()], [shapes[p].stamp for p in b]) for b in buckets}
            )
        if self._sets.lacking:
            return None
        rows = session.document.rows
        sets = (each for found in self._sets.values.values() for each in found)
        return sorted(sorted(each, key=lambda path: not rows[path].locked) for each in sets)

    def extra_copies(self) -> list[Path]:
        """All but the first of each set, and none that is locked."""
        rows = self._session.document.rows
        return [path for each in self.copies() or () for path in each[1:] if not rows[path].locked]

    def similar_to(self, path: Path) -> dict[Path, float] | None:
        """The most alike first, each with a score up to 1."""
        session = self._session
        paths = [row.path for row in session.ready_rows()]
        self._looks.want({p: (session.shapes[p], session.rotation(p)) for p in paths})
        if self._looks.lacking:
            return None
        looks = self._looks.values
        if path not in looks or not (others := [p for p in paths if p in looks and p != path]):
            return {}
        scores = similar.likeness(looks[path], np.array([looks[p] for p in others]))
        return {others[n]: float(scores[n]) for n in np.argsort(-scores)[:MOST_SIMILAR]}

    def rest(self) -> None:
        """Stops looking, and keeps what was found."""
        for each in (self._keys, self._sets, self._looks):
            if each.lacking:
                each.forget(list(each.lacking))
                self._bucketed = {}


def _key(path: Path, _stamp: object) -> np.ndarray:
    """From the file. A preview's corners are welded, which can merge faces and change the key."""
    return duplicates.key_of(path)


def _sets(
    _first: Path, paths: list[Path], keys: list[np.ndarray], _stamps: list
) -> list[list[Path]]:
    return duplicates.sets_of_copies(paths, keys)


def _looks(loaded: Loaded, rotation: np.ndarray) -> np.ndarray:
    return similar.describe(loaded.scatter @ rotation.T)
