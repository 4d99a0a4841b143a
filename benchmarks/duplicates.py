"""Duplicates among planted copies, mirror images and variants; and shapes found as similar."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from qae_studio.files.discover import require_sources
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.geometry.generated import CATEGORIES, generate
from qae_studio.geometry.shape import Shape
from qae_studio.inference import duplicates, similar
from qae_studio.session.preview import surface_points
from qae_studio.workflows.paper.report import table
from scripts.objects.others import OTHER_KINDS, generate_any

_SUFFIXES = ".obj", ".stl", ".ply", ".glb"
_MOST_FACES = 20_000


def subdivided(shape: Shape) -> Shape:
    return Shape(*trimesh.remesh.subdivide(shape.vertices, shape.faces))


def flipped(shape: Shape) -> Shape:
    """Flat quads are cut along their other diagonal."""
    mesh = trimesh.Trimesh(shape.vertices, shape.faces)
    faces, used = np.array(mesh.faces), set[int]()
    for pair, (a, b), (c, d) in zip(
        mesh.face_adjacency, mesh.face_adjacency_edges, mesh.face_adjacency_unshared, strict=True
    ):
        if used.isdisjoint(pair) and min(c, d) >= 0:
            new = np.array([(c, d, a), (d, c, b)])
            one, other = trimesh.triangles.cross(mesh.vertices[new])
            area = np.linalg.norm(one + other) / 2
            if one @ other > 0 and np.isclose(area, mesh.area_faces[pair].sum(), rtol=1e-9, atol=0):
                faces[pair] = new
                used.update(pair)
    return Shape(np.array(mesh.vertices), faces)


def rounded(shape: Shape) -> Shape:
    """To a thousandth of its size, as three decimals do to a metre."""
    step = shape.extents().max() / 1000
    return Shape(np.round(shape.vertices / step) * step, shape.faces)


def stretched(shape: Shape) -> Shape:
    return shape.moved(np.diag(1 + 0.03 * (np.arange(3) == shape.extents().argmax())))


def with_knob(shape: Shape) -> Shape:
    """On top, and 3% of its size."""
    size, points = 0.03 * shape.extents().max(), shape.used_vertices()
    knob = trimesh.creation.box([size] * 3)
    corners = knob.vertices + points[points[:, 1].argmax()] + (0, size / 2, 0)
    faces = np.vstack([shape.faces, knob.faces + len(shape.vertices)])
    return Shape(np.vstack([shape.vertices, corners]), faces)


def mirrored(shape: Shape) -> Shape:
    return shape.moved(np.diag([-1.0, 1, 1]))


def _twisted(shape: Shape) -> Shape:
    """With no plane of symmetry: the mirror image of a symmetric shape is a true copy."""
    x, y, z = ((shape.vertices - shape.bounds()[0]) / shape.extents().max()).T
    bent = np.column_stack([x + 0.3 * y * z, y + 0.2 * x * x + 0.1 * z, z + 0.3 * x * y * y])
    return Shape(bent, shape.faces)


_COPIES: dict[str, Callable[[Shape], Shape]] = {
    "the same triangles": lambda shape: shape,
    "subdivided": subdivided,
    "quads cut the other way": flipped,
    "rounded to a thousandth": rounded,
}
_VARIANTS = {"3% longer": stretched, "with a knob of 3%": with_knob}


def run(data: Path | None, quick: bool, device: str) -> Iterator[str]:
    if data:
        kinds, step = sorted((data / "modelnet").iterdir()), 5 if quick else 1

        def some(folder: Path, most: int | None) -> list[Shape]:
            return [read_shape(each.path) for each in require_sources([folder])[:most:step]]

        known = [(kind.name, shape) for kind in kinds for shape in some(kind / "test", 25)]
        shapes = some(data / "objects/val", None) + [s for k in kinds for s in some(k / "val", 5)]
    else:
        seeds = range(2 if quick else 10)
        known = [(kind, generate(kind, seed)) for kind in CATEGORIES for seed in seeds]
        shapes = [generate_any(kind, 0) for kind in OTHER_KINDS[: 7 if quick else None]]
    with tempfile.TemporaryDirectory() as scratch:
        yield _duplicates([s for s in shapes if 0 < len(s.faces) <= _MOST_FACES], Path(scratch))
    yield _similar(known)


def _duplicates(shapes: list[Shape], folder: Path) -> str:
    random = np.random.default_rng(0)
    truth: dict[Path, object] = {}
    planted: list[tuple[str, Path, Path]] = []

    def write(shape: Shape, identity: object, edit: Callable = lambda shape: shape) -> Path:
        matrix = np.eye(4)
        matrix[:3] = np.column_stack([Rotation.random(None, random).as_matrix(), random.random(3)])
        matrix[:3] *= 10 ** random.uniform(-1, 2) / shape.extents().max()
        shape = Shape(shape.vertices, shape.faces)
        shape = edit(shape.moved(matrix)) if edit is rounded else edit(shape).moved(matrix)
        path = folder / f"{len(truth)}{random.choice(_SUFFIXES)}"
        path.write_bytes(encode_mesh(shape, path.suffix))
        truth[path] = identity
        return path

    for number, shape in enumerate(shapes):
        original = write(shape, number)
        name, edit = list(_COPIES.items())[number % len(_COPIES)]
        planted.append((f"copy, {name}", original, write(shape, number, edit)))
        if number % 3 < len(_VARIANTS):
            name, edit = list(_VARIANTS.items())[number % 3]
            planted.append((f"variant, {name}", original, write(shape, object(), edit)))
        else:
            left, right = (write(_twisted(shape), object(), e) for e in (flipped, mirrored))
            planted.append(("mirror image", left, right))

    started = time.process_time()
    buckets = duplicates.buckets({path: duplicates.key_of(path) for path in truth})
    sets = [s for each in buckets for s in duplicates.sets_of_copies([*each], [*each.values()])]
    seconds = time.process_time() - started
    found = {frozenset(pair) for each in sets for pair in combinations(each, 2)}
    right_pairs = sum(truth[a] == truth[b] for a, b in found)
    totals = Counter(name for name, _, _ in planted)
    paired = Counter(name for name, *pair in planted if frozenset(pair) in found)
    rows = [(name, str(totals[name]), str(paired[name])) for name in sorted(totals)]
    return (
        f"Duplicates among {len(truth)} files made from {len(shapes)} shapes, each in a random "
        f"pose, scale and format. Precision {right_pairs / max(len(found), 1):.1%} "
        f"({right_pairs} of {len(found)} pairs), recall {right_pairs / len(shapes):.1%}, in "
        f"{1000 * seconds / len(truth):.0f} ms of CPU time a file.\n\n"
        f"{table(('planted', 'pairs', 'called duplicates'), rows)}\n"
    )


def _similar(known: list[tuple[str, Shape]]) -> str:
    kinds = np.array([kind for kind, _ in known])
    turns = Rotation.from_euler("y", 90 * np.arange(len(known))[:, None], degrees=True).as_matrix()
    points = (surface_points(s, 1500) @ turn.T for (_, s), turn in zip(known, turns, strict=True))
    described = np.array([similar.describe(each) for each in points])
    scores = np.array([similar.likeness(each, described) for each in described])
    np.fill_diagonal(scores, -np.inf)
    right = kinds[np.argsort(-scores, axis=1)[:, :-1]] == kinds[:, None]
    return (
        f"Among {len(known)} upright shapes of {len(set(kinds))} kinds, facing any of four ways, "
        f"the most similar is of the same kind for {right[:, 0].mean():.0%}, and so are "
        f"{right[:, :5].mean():.0%} of the first five. Chance gives {right.mean():.0%}."
    )
