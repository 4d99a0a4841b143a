"""Arrays, and trimesh's and pyvista's objects, as checked Shapes. The caller's are only read.

Neither library is imported: whoever has one of its objects has imported it already.
"""

import sys
from dataclasses import replace
from typing import Any

import numpy as np

from qae_studio.api.calling import described, numbers
from qae_studio.api.notebook import png
from qae_studio.errors import ArgumentError
from qae_studio.files.meshes import check_geometry, looks, polygons
from qae_studio.files.meshes.limits import Refusal
from qae_studio.geometry.shape import Part, Shape


def is_one_shape(value: Any) -> bool:
    """As opposed to a collection of them."""
    if _is(value, "trimesh", "Geometry") or _is(value, "pyvista", "DataObject"):
        return True
    return isinstance(value, Shape) or _is_pair(value) or _depth(value) in (1, 2)


def as_shape(name: str, value: Any, appearance: bool = False) -> Shape:
    try:
        shape = _converted(name, value, appearance)
        check_geometry(shape)
    except Refusal as refusal:
        raise ArgumentError(f"{name}: {refusal}") from None
    return shape


def _converted(name: str, value: Any, appearance: bool) -> Shape:
    if isinstance(value, Shape):
        checked = _of_arrays(name, value.vertices, value.faces)
        return replace(value, vertices=checked.vertices, faces=checked.faces)
    if _is(value, "trimesh", "Scene"):
        return _of_scene(name, value, appearance)
    if _is(value, "trimesh", "Trimesh") or _is(value, "trimesh", "PointCloud"):
        return _of_trimesh(name, value, appearance)
    if _is(value, "pyvista", "PolyData"):
        return _of_poly_data(name, value)
    if _is(value, "pyvista", "DataObject"):
        raise ArgumentError(f"{name} is {described(value)}; give its .extract_surface()")
    if _is_pair(value):
        return _of_arrays(name, *value)
    if _depth(value):
        return _of_arrays(name, value, None)
    raise ArgumentError(
        f"{name} must be a path, a trimesh.Trimesh, a pyvista.PolyData or a pair "
        f"(vertices, faces), not {described(value)}"
    )


def _is(value: object, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def _depth(value: Any) -> int:
    """The axes of an array, or of nested lists of numbers by their first items; else 0."""
    if isinstance(value, list | tuple):
        if not value or isinstance(value[0], int | float | np.number):
            return int(bool(value))
        inner = _depth(value[0])
        return inner and inner + 1
    is_array = hasattr(value, "ndim") and getattr(value, "dtype", None) != np.dtype(object)
    return value.ndim if is_array else 0


def _is_pair(value: Any) -> bool:
    """A list of two arrays is two point clouds, unless the second holds integers."""
    if not (isinstance(value, list | tuple) and len(value) == 2):
        return False
    vertices, faces = value
    if _depth(vertices) != 2:
        return isinstance(value, tuple) and hasattr(vertices, "ndim") and _depth(vertices) > 0
    if isinstance(value, tuple) or faces is None:
        return True
    return _depth(faces) == 2 and (not len(faces) or "int" in str(np.asarray(faces[0]).dtype))


def _of_arrays(name: str, vertices: Any, faces: Any) -> Shape:
    points = numbers(f"the vertices of {name}", vertices)
    if points.ndim != 2 or points.shape[1] != 3:
        raise ArgumentError(
            f"the vertices of {name} must have the shape (V, 3), not {points.shape}"
        )
    if faces is None or (hasattr(faces, "__len__") and not len(faces)):
        return Shape(points)
    if isinstance(faces, list | tuple) and all(_depth(face) == 1 for face in faces):
        sizes = np.array([len(face) for face in faces])  # polygons, which may differ in size
        corners = numbers(f"the faces of {name}", [index for face in faces for index in face])
    else:
        corners = numbers(f"the faces of {name}", faces)
        sizes = np.full(len(corners), corners.shape[1]) if corners.ndim == 2 else np.zeros(1)
    if sizes.min() < 3:
        raise ArgumentError(f"the faces of {name} must be rows of three or more vertex indices")
    indices = _indices(name, corners.ravel(), len(points))
    return Shape(points, indices[polygons.triangulate(points, indices, sizes)])


def _indices(name: str, given: np.ndarray, count: int) -> np.ndarray:
    wrong = (given < 0) | (given >= count) | (given != np.floor(given))
    if wrong.any():
        raise ArgumentError(
            f"the faces of {name} must hold whole numbers from 0 to {count - 1}, as it has "
            f"{count} vertices, but one is {given[wrong][0]:g}"
        )
    return given.astype(np.int32)


def _of_poly_data(name: str, data: Any) -> Shape:
    shape = _of_arrays(name, data.points, None)
    faces = [shape.faces]
    for cells, are_strips in ((data.GetPolys(), False), (data.GetStrips(), True)):
        if cells.GetNumberOfCells():
            sizes = np.diff(np.asarray(cells.GetOffsetsArray()))
            indices = _indices(name, np.asarray(cells.GetConnectivityArray()), len(shape.vertices))
            if are_strips:
                faces.append(indices[polygons.strips(sizes)])
            else:
                faces.append(indices[polygons.triangulate(shape.vertices, indices, sizes)])
    return replace(shape, faces=np.concatenate(faces))


def _of_trimesh(name: str, mesh: Any, appearance: bool) -> Shape:
    shape = _of_arrays(name, mesh.vertices, getattr(mesh, "faces", None))
    part, visual = Part(shape.vertices, shape.faces), mesh.visual
    if not appearance or visual.kind is None:
        return shape
    if visual.kind == "texture":
        material = visual.material
        image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        if image and visual.uv is not None:
            part = replace(part, uv=np.array(visual.uv), texture=png(image.convert("RGBA")))
        else:
            colour = material.main_color[:3] / 255
            is_linear = hasattr(material, "baseColorFactor")  # as in glTF
            part = replace(part, colour=tuple(looks.to_srgb(colour) if is_linear else colour))
    elif len(colours := np.array(visual.vertex_colors, np.uint8)) == len(shape.vertices):
        part = replace(part, vertex_colours=colours[:, :3])
    return replace(shape, parts=(part,))


def _of_scene(name: str, scene: Any, appearance: bool) -> Shape:
    """Every instance in its place. Lines and other things without a surface are left out."""
    pieces = []
    for node in scene.graph.nodes_geometry:
        matrix, key = scene.graph[node]
        each = scene.geometry[key]
        if _is(each, "trimesh", "Trimesh") or _is(each, "trimesh", "PointCloud"):
            pieces.append(_of_trimesh(name, each, appearance).moved(matrix))
    pieces = [each for each in pieces if each.is_mesh] or pieces
    if not pieces:
        raise Refusal("the scene holds no mesh and no points")
    firsts = np.cumsum([0, *(len(each.vertices) for each in pieces[:-1])], dtype=np.int32)
    parts = [part for e in pieces for part in e.parts or [Part(e.vertices, e.faces)]]
    return Shape(
        np.concatenate([each.vertices for each in pieces]),
        np.concatenate([each.faces + first for each, first in zip(pieces, firsts, strict=True)]),
        parts=tuple(parts) if any(each.parts for each in pieces) else (),
    )
