"""The Match workspace's points, as the document holds them and a project file stores them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from qae_studio.files.schema import Text

# A place on a shape: x and y in its picture's pixels, or x, y and z in its file's coordinates.
Mark = tuple[float, ...]
_Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
_Place = Annotated[
    tuple[_Finite, ...], Meta(min_length=2, max_length=3, description="2 or 3 numbers")
]


@dataclass(frozen=True)
class Point:
    name: str
    anchor: Path  # the shape on which it was placed
    mark: Mark
    corrections: Mapping[Path, Mark] = field(default_factory=dict)  # matches that were set by hand
    reference: Mark = (0.0, 0.0)  # its last place in the reference space, should the anchor go


@dataclass(frozen=True)
class Landmarks:
    points: tuple[Point, ...] = ()
    source: Path | None = None  # the shape on which new points are placed
    model_path: Path | None = None  # None: a shipped model
    paper: bool = False  # of the shipped ones, that in the paper's setting

    def relinked(self, move: Callable[[Path], Path]) -> "Landmarks":
        points = tuple(
            replace(
                point,
                anchor=move(point.anchor),
                corrections={move(path): at for path, at in point.corrections.items()},
            )
            for point in self.points
        )
        source = self.source and move(self.source)
        return replace(self, points=points, source=source)


class _StoredPoint(Struct):
    name: str
    on: Text
    at: _Place
    reference: Annotated[tuple[_Finite, _Finite], Meta(description="2 numbers")]
    corrections: dict[Text, _Place] = {}


class StoredLandmarks(Struct):
    source: Text | None = None
    model: Text | None = None
    paper: bool = False
    points: tuple[_StoredPoint, ...] = ()


def encode_landmarks(landmarks: Landmarks, place: Callable[[Any], Any]) -> StoredLandmarks:
    """`place` gives the text that stands for a path."""
    points = tuple(
        _StoredPoint(
            point.name,
            place(point.anchor),
            point.mark,
            (point.reference[0], point.reference[1]),
            {place(path): mark for path, mark in point.corrections.items()},
        )
        for point in landmarks.points
    )
    source, model = place(landmarks.source), place(landmarks.model_path)
    return StoredLandmarks(source, model, landmarks.paper, points)


def decode_landmarks(stored: StoredLandmarks, place: Callable[[Any], Any]) -> Landmarks:
    """Raises ValueError."""
    points = tuple(
        Point(
            point.name,
            place(point.on),
            point.at,
            {place(path): mark for path, mark in point.corrections.items()},
            point.reference,
        )
        for point in stored.points
    )
    if len({point.name for point in points}) < len(points):
        raise ValueError("two points have the same name")
    return Landmarks(points, place(stored.source), place(stored.model), stored.paper)
