"""Points that are given in pixels, on a mesh that matching turns upright.

Such a mesh has two pictures: the one that `render` draws of the file, and the upright one.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from qae_studio.errors import FileError
from qae_studio.files.landmarks import Landmark
from qae_studio.geometry.depth import Rendering
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.match.points import Subject
from qae_studio.workflows.match.views import MeshView, read_view

_ON_SHAPE = 1.5  # pixels by which a point that was read off a picture may miss its shape


def from_either_picture(
    landmarks: Sequence[Landmark], on: Subject
) -> tuple[list[Landmark], str | None]:
    """The points in terms of `on`'s view, and which picture was meant, if there are two.

    A list of points is of `render`'s picture, and a file of matches, which has a shape column, is
    of the upright one. The other is taken only if it alone has all the points on the shape.
    """
    view = on.view
    if not (isinstance(view, MeshView) and view.is_turned and len(landmarks[0].position) == 2):
        return list(landmarks), None
    pixels = np.array([each.position for each in landmarks])
    upright, are_matches = view.rendering, landmarks[0].shape is not None
    on_upright = _holds(upright, pixels).all()
    if not (are_matches and on_upright):
        rendered = _as_rendered(on)
        on_rendered = _holds(rendered, pixels).all()
        if on_rendered or not (are_matches or on_upright):
            places = rendered.lift(pixels).tolist()
            lifted = [replace(e, position=tuple(p)) for e, p in zip(landmarks, places, strict=True)]
            return lifted, "it was turned upright, after reading the pixels as `render` draws it"
    return list(landmarks), "it was turned upright, and the pixels were read in that picture"


def held_to_mesh(landmarks: Sequence[Landmark], on: Subject) -> list[Landmark]:
    """Pixels on a mesh as places in its file, which stay put when it is turned. No pixel moves."""
    if not (isinstance(on.view, MeshView) and len(landmarks[0].position) == 2):
        return list(landmarks)
    rendering, pixels = on.view.rendering, np.array([each.position for each in landmarks])
    behind = rendering.camera.project(rendering.lift(pixels))[:, 2]
    places = rendering.camera.unproject(np.column_stack([pixels, behind])).tolist()
    return [
        replace(each, position=tuple(place)) if held else each
        for each, place, held in zip(landmarks, places, _holds(rendering, pixels), strict=True)
    ]


def _holds(rendering: Rendering, pixels: np.ndarray) -> np.ndarray:
    nearest = rendering.camera.project(rendering.lift(pixels))[:, :2]
    return np.hypot(*(nearest - pixels).T) <= _ON_SHAPE


def _as_rendered(mesh: Subject) -> Rendering:
    with closing(run_in_workers([(mesh.path, mesh.path, partial(read_view, mesh.path))])) as read:
        _, view = next(read)
    if isinstance(view, FileError):
        raise view
    assert isinstance(view, MeshView)
    return view.rendering
