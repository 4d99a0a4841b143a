"""The morph between two of the document's shapes, and a light one that can follow a slider."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.topology import Topology
from qae_studio.inference.correspond.subdividing import joined_faces
from qae_studio.render.look import CREASE_DEGREES
from qae_studio.runtime.jobs import job_cancelled
from qae_studio.runtime.workers import run_in_workers
from qae_studio.session.library import Encoded
from qae_studio.session.preview import drawable, lighten, picked
from qae_studio.workflows.morph import Morphing


@dataclass(frozen=True, eq=False)
class Morphs:
    whole: Morphing
    draft: Morphing  # its creases are split already, so it is drawn as a smooth surface is
    film: Sequence[Shape]  # evenly along the draft


def fit_morphs(ends: Sequence[Encoded], draft_faces: int, steps: int) -> Morphs | None:
    """For a job, and None if that is cancelled. The draft has about so many faces of each shape."""
    jobs = ((end, end.path, partial(read_shape, end.path, appearance=True)) for end in ends)
    with closing(run_in_workers(jobs, job_cancelled)) as results:
        shapes: list = [result for _, result in results]
    if job_cancelled():
        return None
    for shape in shapes:
        if isinstance(shape, Exception):
            raise shape
    whole = Morphing.between(shapes, [end.pose for end in ends])
    first, second = (_light(end, draft_faces) for end in whole.morph.ends)
    draft = Morphing(replace(whole.morph, ends=(first, second), most_faces=draft_faces))
    return Morphs(whole, draft, draft.surfaces(steps))


def _light(shape: Shape, most_faces: int) -> Shape:
    low, high = shape.bounds()
    back = np.column_stack([(high - low).max() * np.eye(4, 3), [*(low + high) / 2, 1]])
    light = lighten(drawable(shape), most_faces).moved(back)
    parts = tuple(map(_split_at_creases, light.parts or [Part(light.vertices, light.faces)]))
    vertices = np.vstack([part.vertices for part in parts])
    return Shape(vertices, joined_faces(parts), parts=parts if light.parts else ())


def _split_at_creases(part: Part) -> Part:
    """Two faces keep their common vertices only if they are wound alike and meet gently."""
    if not len(part.faces):
        return part
    normals = Topology(Shape(part.vertices, part.faces)).normals
    corners = np.arange(part.faces.size)
    following = corners.reshape(-1, 3)[:, [1, 2, 0]].ravel()
    starts = part.faces.ravel().astype(np.int64)
    sides, opposites = (
        a * len(part.vertices) + b
        for a, b in ((starts, starts[following]), (starts[following], starts))
    )
    order = sides.argsort()
    across = order[np.searchsorted(sides, opposites, sorter=order) % len(order)]
    cosines = np.einsum("ij,ij->i", normals[corners // 3], normals[across // 3])
    joined = (sides[across] == opposites) & (cosines > np.cos(np.radians(CREASE_DEGREES)))
    links = np.ones(joined.sum(), bool), (corners[joined], following[across[joined]])
    _, sheets = sparse.csgraph.connected_components(
        sparse.coo_array(links, (len(corners),) * 2), directed=False
    )
    return picked(part, starts[np.unique(sheets, return_index=True)[1]], sheets.reshape(-1, 3))
