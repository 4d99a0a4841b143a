"""Files that hold one shape, in any pose, scale, format or triangulation.

Moments sort a library into small buckets. Only within a bucket are surfaces compared.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cubes import skin
from qae_studio.geometry.moments import moments_of
from qae_studio.geometry.shape import Shape

_MOST_RIVALS = 4  # a shape is compared with no more, those of the nearest moments
_GAMMAS = np.array([1, 2.2, 1 / 2.2])[:, None]  # exporters disagree on whether a colour is linear
# A format that keeps more comes first.
_KEPT_FIRST = (".step", ".stp", ".glb", ".gltf", ".usdz", ".usd", ".usdc", ".usda", ".fbx", ".dae")


class Paint(NamedTuple):
    """Means over the area, which neither a pose nor a triangulation changes."""

    suffix: str
    colour: np.ndarray  # without the textures
    uv: np.ndarray
    textures: frozenset[int]


def key_of(path: Path) -> np.ndarray:
    """For a reader process."""
    return moments_of(skin(read_shape(path))).key


def buckets(keys: Mapping[Path, np.ndarray]) -> list[dict[Path, np.ndarray]]:
    """Sets of several files, such that copies of one shape are in the same set."""
    from scipy.sparse import coo_array, csgraph  # the window appears before these are loaded
    from scipy.spatial import KDTree

    keys = {path: key for path, key in keys.items() if np.isfinite(key).all()}
    if not keys:
        return []
    # By cells, or a thousand copies of one shape would make half a million pairs.
    cells, cell_of = np.unique(
        np.floor(np.array([*keys.values()]) * 2), axis=0, return_inverse=True
    )
    pairs = KDTree(cells).query_pairs(2, p=np.inf, output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(cells), len(cells)))
    labels = csgraph.connected_components(links, directed=False)[1][cell_of.ravel()]
    found: dict[int, dict[Path, np.ndarray]] = {}
    for label, (path, key) in zip(labels, keys.items(), strict=True):
        found.setdefault(label, {})[path] = key
    return [bucket for bucket in found.values() if len(bucket) > 1]


def sets_of_copies(paths: Sequence[Path], keys: Sequence[np.ndarray]) -> list[list[Path]]:
    """For a reader process. In each set, the file most worth keeping comes first."""
    from qae_studio.geometry.congruence import Form, are_congruent

    paints: dict[Path, Paint | None] = {}

    @lru_cache(_MOST_RIVALS + 1)
    def form_of(path: Path) -> Form:
        shape = read_shape(path, appearance=True)
        paints[path] = paint_of(shape, path.suffix.lower())
        return Form(skin(shape))

    sets: list[list[Path]] = []
    leaders = np.empty((len(keys), len(keys[0])))
    for path, key in zip(paths, keys, strict=True):
        gaps = np.abs(leaders[: len(sets)] - key).max(axis=1)
        for rival in np.argsort(gaps)[: min(_MOST_RIVALS, np.count_nonzero(gaps < 1))]:
            with suppress(FileError):  # it has changed since it was read, and is no one's copy
                if are_congruent(form_of(sets[rival][0]), form_of(path)):
                    sets[rival].append(path)
                    break
        else:
            leaders[len(sets)] = key
            sets.append([path])
    several = (each for each in sets if len(each) > 1)
    return [alike for each in several for alike in _by_paint(each, paints) if len(alike) > 1]


def paint_of(shape: Shape, suffix: str) -> Paint | None:
    """None if the file says nothing of colours."""
    parts = shape.parts
    if not any(p.colour or p.texture or p.vertex_colours is not None for p in parts):
        return None
    colour, uv, total = np.zeros(3), np.zeros(2), 0.0
    for part in parts:
        weights: np.ndarray = np.ones(len(part.vertices))
        if shape.is_mesh:
            areas = Shape(part.vertices, part.faces).face_areas()
            weights = np.bincount(part.faces.ravel(), areas.repeat(3), len(weights))
        shades = (
            weights.sum() if part.vertex_colours is None else weights @ part.vertex_colours / 255
        )
        colour += np.array(part.colour or (1, 1, 1)) * shades
        if part.texture and part.uv is not None:
            uv += weights @ np.nan_to_num(part.uv)
        total += weights.sum()
    textures = frozenset(hash(part.texture) for part in parts if part.texture)
    return Paint(suffix, colour / (total or 1), uv / (total or 1), textures)


def _by_paint(paths: list[Path], paints: Mapping[Path, Paint | None]) -> list[list[Path]]:
    """A red cup is no copy of a blue one. One without colours is a copy of either."""

    def worth(path: Path) -> tuple:
        suffix = path.suffix.lower()
        rank = _KEPT_FIRST.index(suffix) if suffix in _KEPT_FIRST else len(_KEPT_FIRST)
        return _is_plain(paints[path]), rank, len(path.name), len(path.parts)

    sets: list[list[Path]] = []
    seen: list[dict[str, Paint]] = []  # for each set, its paint in each format
    for path in sorted(paths, key=worth):
        paint = paints[path]
        clashes = [
            max((_clash(paint, other) for other in each.values()), default=0) if paint else 0
            for each in seen
        ]
        if min(clashes, default=1) >= 1:
            sets.append([])
            seen.append({})
            clashes.append(0)
        sets[best := int(np.argmin(clashes))].append(path)
        if paint:
            seen[best].setdefault(paint.suffix, paint)
    return sets


def _is_plain(paint: Paint | None) -> bool:
    return paint is None or not (paint.textures or np.ptp(paint.colour) > 0.01)


def _clash(a: Paint, b: Paint) -> float:
    """From 1 on they are different. Another format may have lost or re-encoded something."""
    uv_gap = np.abs(a.uv - b.uv).max() / 0.002
    if a.suffix == b.suffix:
        return max(np.abs(a.colour - b.colour).max() / 0.01, uv_gap, a.textures != b.textures)
    if a.textures and b.textures:
        return uv_gap if a.textures == b.textures else 0.5
    if a.textures or b.textures or _is_plain(a) or _is_plain(b):
        return 0.9
    return np.abs(a.colour.clip(min=0) ** _GAMMAS - b.colour).max(axis=1).min() / 0.15
