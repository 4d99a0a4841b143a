"""Match's points and regions, as the document holds them and a project file stores them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from qae_studio.files.schema import Text

# A place on a shape: x and y in its picture's pixels, or x, y and z in its file's coordinates.
Mark = tuple[float, ...]
NOWHERE = (0.0, 0.0)  # in the outlines' reference space, for a point that was placed in 3D
# Of the regions numbered 1 and up. An exported mesh tells its regions apart by them.
REGION_COLOURS = (
    *("#f2545b", "#3d8bfd", "#ffc53d", "#2fbf71", "#a06cf5", "#ff8a3d"),
    *("#22c3d6", "#f277c6", "#a5d631", "#a8714a", "#3f4fc4", "#0f7f73"),
)
_Finite = Annotated[float, Meta(ge=-1e300, le=1e300)]
_Modest = Annotated[float, Meta(ge=-1e100, le=1e100)]  # its square is finite too
_Place = Annotated[
    tuple[_Finite, ...], Meta(min_length=2, max_length=3, description="2 or 3 numbers")
]


@dataclass(frozen=True)
class Point:
    name: str
    anchor: Path  # the shape on which it was placed
    mark: Mark
    corrections: Mapping[Path, Mark] = field(default_factory=dict)  # matches that were set by hand
    reference: Mark = NOWHERE  # its last place in the reference space, should the anchor go


@dataclass(frozen=True)
class Stroke:
    """It paints all of the surface that lies in these balls, over any earlier stroke."""

    region: int  # 0 erases
    anchor: Path
    radius: float
    centres: tuple[Mark, ...]


@dataclass(frozen=True)
class Landmarks:
    points: tuple[Point, ...] = ()
    source: Path | None = None  # the shape on which new points are placed
    model_path: Path | None = None  # None: a shipped model
    paper: bool = False  # of the shipped ones, that in the paper's setting
    regions: Mapping[str, int] = field(default_factory=dict)  # each one's number, by its name
    strokes: tuple[Stroke, ...] = ()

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
        strokes = tuple(replace(stroke, anchor=move(stroke.anchor)) for stroke in self.strokes)
        return replace(self, points=points, source=source, strokes=strokes)


class _StoredPoint(Struct):
    name: str
    on: Text
    at: _Place
    reference: Annotated[tuple[_Finite, _Finite], Meta(description="2 numbers")]
    corrections: dict[Text, _Place] = {}


class _StoredStroke(Struct):
    region: Annotated[int, Meta(ge=0, le=len(REGION_COLOURS))]
    on: Text
    radius: Annotated[float, Meta(gt=0, le=1e100)]
    at: Annotated[tuple[tuple[_Modest, _Modest, _Modest], ...], Meta(min_length=1)]


class StoredLandmarks(Struct):
    source: Text | None = None
    model: Text | None = None
    paper: bool = False
    points: tuple[_StoredPoint, ...] = ()
    regions: dict[str, Annotated[int, Meta(ge=1, le=len(REGION_COLOURS))]] = {}
    strokes: tuple[_StoredStroke, ...] = ()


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
    strokes = tuple(
        _StoredStroke(
            s.region, place(s.anchor), s.radius, tuple((x, y, z) for x, y, z in s.centres)
        )
        for s in landmarks.strokes
    )
    return StoredLandmarks(source, model, landmarks.paper, points, dict(landmarks.regions), strokes)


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
    numbers = {0, *stored.regions.values()}
    if len(numbers) <= len(stored.regions) or any(s.region not in numbers for s in stored.strokes):
        raise ValueError("its regions and their strokes do not agree")
    strokes = tuple(Stroke(s.region, place(s.on), s.radius, s.at) for s in stored.strokes)
    source, model = place(stored.source), place(stored.model)
    return Landmarks(points, source, model, stored.paper, stored.regions, strokes)
