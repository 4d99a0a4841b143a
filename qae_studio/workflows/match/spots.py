"""Where named points land on a mesh in 3D, and how good each match is."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.landmarks import Landmark
from qae_studio.files.landmarks_project import Mark, Point
from qae_studio.files.landmarks_space import Space, declared_space
from qae_studio.files.meshes import read_shape
from qae_studio.inference.correspond import Link, Standing, link
from qae_studio.inference.correspond.carrying import POOR
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.match.solids import Stance
from qae_studio.workflows.match.views import MeshView, mesh_view


class Spot(NamedTuple):
    place: Mark  # in the mesh's own coordinates
    quality: float = 1.0
    missing: bool = False  # the mesh has no such part, so this is only the nearest place
    by_hand: bool = False

    @property
    def flag(self) -> str:
        return "missing" if self.missing else "poor" if self.quality < POOR else ""


@dataclass(frozen=True, eq=False)
class SpottedFile:
    spots: dict[str, Spot]
    diagonal: float
    space: Space
    view: MeshView | None  # its upright picture, if that was asked for

    def on_mesh(self, label: str) -> list[Landmark]:
        return [Landmark(n, s.place, label, s.quality, s.flag) for n, s in self.spots.items()]

    def in_picture(self, label: str) -> list[Landmark]:
        if not (view := self.view):
            return []
        pixels = {name: view.pixel(spot.place).tolist() for name, spot in self.spots.items()}
        return [Landmark(name, tuple(pixel), label) for name, pixel in pixels.items()]


def set_by_hand(path: Path, points: Iterable[Point]) -> dict[str, Spot]:
    marks = {p.name: p.corrections.get(path, p.mark if p.anchor == path else ()) for p in points}
    return {name: Spot(mark, by_hand=True) for name, mark in marks.items() if len(mark) == 3}


def anchors_of(points: Iterable[Point]) -> list[Path]:
    """The meshes that hold them. A point on a picture has no place in 3D."""
    return list(dict.fromkeys(point.anchor for point in points if len(point.mark) == 3))


def spots_on(path: Path, points: Sequence[Point], links: Mapping[Path, Link]) -> dict[str, Spot]:
    """By name, in order. `links` lead here from the anchors; a point with none is left out."""
    found: dict[str, Spot] = {}
    for anchor, way in links.items():
        if own := [point for point in points if point.anchor == anchor and len(point.mark) == 3]:
            matches = way.carry(np.array([point.mark for point in own]))
            rows = zip(own, *(column.tolist() for column in matches), strict=True)
            found |= {point.name: Spot(tuple(place), *rest) for point, place, *rest in rows}
    found |= set_by_hand(path, points)
    return {point.name: found[point.name] for point in points if point.name in found}


def read_standings(stances: Mapping[Path, Stance]) -> dict[Path, Standing]:
    """Raises the first FileError."""
    jobs = ((path, path, partial(_read_standing, path, stance)) for path, stance in stances.items())
    found = {}
    with closing(run_in_workers(jobs)) as results:
        for path, result in results:
            if isinstance(result, FileError):
                raise result
            assert result is not None
            found[path] = result
    return found


def spot_files(
    stances: Mapping[Path, Stance],
    anchors: Mapping[Path, Standing],
    points: Sequence[Point],
    *,
    with_pictures: bool = False,
) -> Generator[tuple[Path, SpottedFile | FileError], None, None]:
    """Each file in order, read and matched in a process of its own."""
    work = partial(_spot_file, anchors=dict(anchors), points=points, with_picture=with_pictures)
    jobs = ((path, path, partial(work, path, stance)) for path, stance in stances.items())
    with closing(run_in_workers(jobs)) as results:
        yield from ((path, result) for path, result in results if result)


def _read_standing(path: Path, stance: Stance) -> Standing:
    return stance.of(read_shape(path))


def _spot_file(
    path: Path,
    stance: Stance,
    anchors: Mapping[Path, Standing],
    points: Sequence[Point],
    with_picture: bool,
) -> SpottedFile:
    shape = read_shape(path)
    target = stance.of(shape)
    links = {other: link(source, target) for other, source in anchors.items() if other != path}
    view = mesh_view(path, shape, stance.rotation) if with_picture else None
    spots = spots_on(path, points, links)
    return SpottedFile(spots, target.surface.diagonal, declared_space(path), view)
