"""The user's edits on the real surfaces: points, and painted regions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qae_studio.files.landmarks_project import REGION_COLOURS, Landmarks, Mark, Point, Stroke
from qae_studio.session.landmarks import change, merge, new_name, unused_name, without
from qae_studio.session.session import Session
from qae_studio.session.surface_matching import SurfaceMatching

# The ways in which they lie farthest. Left and right are the viewer's.
_EXAMPLES = {
    "Top, left": (-1, 3, -0.3),
    "Top, right": (1, 3, -0.3),
    "Front": (0.6, 0.45, 2),
    "Bottom, front left": (-1, -3, 1),
    "Bottom, front right": (1, -3, 1),
    "Bottom, back right": (1, -3, -1),
}
_APART = 0.1  # of the diagonal


def add_point(session: Session, on: Path, mark: Mark) -> str:
    name = unused_name("Point", {point.name for point in session.document.landmarks.points})
    merge(session, "Add a point", [Point(name, on, mark)], on)
    return name


def add_examples(session: Session, on: Path) -> None:
    """A few of its extremes, which any kind of shape has."""
    if not (standing := session.surfaces.values.get(on)):
        return
    surface, taken = standing.surface, {point.name for point in session.document.landmarks.points}
    places, chosen = surface.from_cube(surface.samples.points), dict[str, np.ndarray]()
    for name, way in _EXAMPLES.items():
        place = places[(surface.samples.points @ way).argmax()]
        gaps = (np.linalg.norm(place - other) for other in chosen.values())
        if name not in taken and all(gap > _APART * surface.diagonal for gap in gaps):
            chosen[name] = place
    points = [Point(name, on, tuple(standing.own(at).tolist())) for name, at in chosen.items()]
    merge(session, "Add example points", points, on)


def moved(matching: SurfaceMatching, name: str, on: Path, mark: Mark) -> Landmarks:
    """On the source this moves the point and its matches; elsewhere it corrects one match."""

    def move(point: Point) -> Point:
        if on != matching.source:
            return replace(point, corrections={**point.corrections, on: mark})
        return Point(name, on, mark, without(point, on))

    saved = matching.session.document.landmarks
    return replace(saved, points=tuple(move(p) if p.name == name else p for p in saved.points))


def painted(
    saved: Landmarks, region: str | None, on: Path, radius: float, centres: Sequence[Mark]
) -> Landmarks:
    """With one more stroke. It erases if there is no `region`, and begins one that is new."""
    regions = saved.regions if region is None or region in saved.regions else _with(saved, region)
    stroke = Stroke(0 if region is None else regions[region], on, radius, tuple(centres))
    return replace(saved, regions=regions, strokes=(*saved.strokes, stroke), source=on)


def keep_draft(matching: SurfaceMatching, label: str) -> None:
    change(matching.session, label, **vars(matching.landmarks))
    matching.show_draft(None)


def add_region(session: Session) -> str | None:
    saved = session.document.landmarks
    if len(saved.regions) == len(REGION_COLOURS):
        session.notify(f"There can be up to {len(REGION_COLOURS)} regions.", "error")
        return None
    name = unused_name("Region", saved.regions)
    change(session, "Add a region", regions=_with(saved, name))
    return name


def rename_region(session: Session, old: str, typed: str) -> str:
    """Gives the name that the region has now."""
    regions = session.document.landmarks.regions
    name = new_name(session, "region", old, typed, regions)
    renamed = {name if each == old else each: number for each, number in regions.items()}
    change(session, "Rename a region", regions=renamed)
    return name


def delete_region(session: Session, name: str) -> None:
    """What it was painted over does not come back."""
    saved = session.document.landmarks
    regions = {each: number for each, number in saved.regions.items() if each != name}
    kept = (s if s.region in regions.values() else replace(s, region=0) for s in saved.strokes)
    change(session, "Delete a region", regions=regions, strokes=tuple(kept) if regions else ())


def _with(saved: Landmarks, name: str) -> dict[str, int]:
    free = set(range(1, len(REGION_COLOURS) + 1)) - set(saved.regions.values())
    return {**saved.regions, name: min(free)}
