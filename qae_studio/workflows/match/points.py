"""Where named points land on every shape, and the landmark files that say so."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os.path import abspath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.landmarks import SLICER_SUFFIX, Landmark, encode_slicer
from qae_studio.files.landmarks_project import Mark, Point
from qae_studio.files.landmarks_space import Space
from qae_studio.inference.correspond import Standing
from qae_studio.inference.match_fits import Fit, match_on
from qae_studio.workflows.export.ledger import fold
from qae_studio.workflows.match.solids import first_stray
from qae_studio.workflows.match.views import MeshView, View, spelled

MOST_POINTS = 5000


@dataclass(frozen=True, eq=False)
class Subject:
    """A shape that is ready to be matched."""

    path: Path
    view: View
    fit: Fit


class Matches(NamedTuple):
    pixels: np.ndarray  # (P, 2) in the depth map
    poor: np.ndarray  # (P,)
    marks: dict[int, Mark]  # of the points that the user put on this very shape


class Reference:
    """Points in the learned reference space, whence they go to any shape."""

    def __init__(self, points: Sequence[Point], subjects: Mapping[Path, Subject]) -> None:
        """A point whose anchor is not among `subjects` stays where it last was in that space."""
        self.points = tuple(points)
        self.pixels = np.array([point.reference for point in points], float).reshape(-1, 2)
        self._on_shape = np.ones(len(points), bool)
        self._looks = np.full(len(points), np.nan)
        self._marks: dict[Path, dict[int, Mark]] = {}
        anchored: dict[Path, list[int]] = {}
        for index, point in enumerate(points):
            anchored.setdefault(point.anchor, []).append(index)
            for path, mark in ((point.anchor, point.mark), *point.corrections.items()):
                self._marks.setdefault(path, {})[index] = mark
        for path in anchored.keys() & subjects.keys():
            own, view, fit = anchored[path], subjects[path].view, subjects[path].fit
            placed = np.array([view.pixel(points[index].mark) for index in own])
            self.pixels[own] = fit.warp.to_reference(placed)
            self._on_shape[own] = fit.holds(placed)
            self._looks[own] = fit.look(self.pixels[own])

    def matches(self, subject: Subject) -> Matches:
        return self.all_matches([subject])[0]

    def all_matches(self, subjects: Sequence[Subject]) -> list[Matches]:
        fits = [subject.fit for subject in subjects]
        found = match_on(fits, self.pixels, self._on_shape, self._looks)
        results = []
        for subject, pixels, poor in zip(subjects, *found, strict=True):
            marks = self._marks.get(subject.path, {})
            for index, mark in marks.items():
                pixels[index], poor[index] = subject.view.pixel(mark), False
            results.append(Matches(pixels, poor, marks))
        return results

    def in_picture(self, subject: Subject, label: str) -> list[Landmark]:
        """In the pixels of the shape's image, or of a mesh's depth map."""
        return self._named(subject.view.file_pixels(self.matches(subject).pixels), label)

    def on_mesh(self, subject: Subject, label: str) -> list[Landmark]:
        """In the file's own coordinates. An image has none."""
        if not (isinstance(subject.view, MeshView) and self.points):
            return []
        matches = self.matches(subject)
        places = subject.view.rendering.lift(matches.pixels)
        for index, mark in matches.marks.items():
            if len(mark) == 3:
                places[index] = mark
        return self._named(places, label)

    def _named(self, places: np.ndarray, label: str) -> list[Landmark]:
        pairs = zip(self.points, places.tolist(), strict=True)
        return [Landmark(point.name, tuple(place), label) for point, place in pairs]


def check_landmarks(file: Path, landmarks: Sequence[Landmark], shape: Path, view: View) -> None:
    """Raises FileError unless all of them, read from `file`, lie on this view."""
    _check_count(file, landmarks, shape)
    for landmark in landmarks:
        if fault := view.fault(landmark.position):
            place = spelled(landmark.position)
            raise FileError(
                file, f"on {shape.name}, the point {landmark.name!r} at {place} {fault}"
            )


def check_on_surface(file: Path, landmarks: Sequence[Landmark], shape: Path, on: Standing) -> None:
    """Raises FileError unless all of them, read from `file`, are near this surface."""
    _check_count(file, landmarks, shape)
    if stray := first_stray(on, np.array([each.position for each in landmarks])):
        raise FileError(file, f"on {shape.name}, the point {landmarks[stray[0]].name!r} {stray[1]}")


def _check_count(file: Path, landmarks: Sequence[Landmark], shape: Path) -> None:
    if len(landmarks) > MOST_POINTS:
        raise FileError(file, f"has more than {MOST_POINTS:,} points on {shape.name}")


def shape_labels(paths: Iterable[Path]) -> dict[Path, str]:
    """Each file's stem or, where two share one, as much of its path as tells them apart."""

    def label(path: Path, folders: int) -> str:
        parts = Path(abspath(path)).parts[-1 - folders :]  # noqa: PTH100  (links stay as named)
        return "/".join(filter(None, (part.strip("/\\:") for part in parts)))

    labels = {path: path.stem for path in paths}
    for folders in range(max((len(path.absolute().parts) for path in labels), default=0)):
        counts = Counter(map(fold, labels.values()))
        labels |= {p: label(p, folders) for p, text in labels.items() if counts[fold(text)] > 1}
    return labels


def is_called(path: Path, label: str, text: str) -> bool:
    """Whether a `shape` cell, which a person may have typed, means this file."""
    return fold(text) in (fold(label.strip()), fold(path.name), fold(path.stem.strip()))


def slicer_file(landmarks: Sequence[Landmark], space: Space, folder: Path) -> dict[Path, bytes]:
    """Of one mesh's points, if it has any."""
    if not landmarks:
        return {}
    return {folder / f"{landmarks[0].shape}{SLICER_SUFFIX}": encode_slicer(landmarks, space)}
