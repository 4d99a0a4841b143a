"""Triangles for the solids that USD describes by their measures."""

import numpy as np
from pxr import Usd

from qae_studio.geometry.shape import Shape

_SECTIONS = 32
_KINDS = ("Cube", "Plane", "Sphere", "Cylinder", "Cone", "Capsule")


def solid(prim: Usd.Prim, time: Usd.TimeCode) -> Shape | None:
    kind = prim.GetTypeName().removesuffix("_1")  # the second versions have two radii
    if kind not in _KINDS:
        return None
    from trimesh import creation  # slow to load, and few files need it

    def value(*names: str) -> float:
        return next(prim.GetAttribute(n).Get(time) for n in names if prim.HasAttribute(n))

    axis = "XYZ".index(prim.GetAttribute("axis").Get()) if prim.HasAttribute("axis") else 2
    if kind == "Plane":
        sides = [value("width"), value("length"), 0]
        square = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
        vertices = square * (sides if axis == 2 else [sides[1], sides[0], 0])
        faces = np.array([[0, 1, 2], [0, 2, 3]])
    elif kind == "Cube":
        box = creation.box()
        vertices, faces = box.vertices * value("size"), box.faces
    else:
        low, high = value("radiusBottom", "radius"), value("radiusTop", "radius")
        half = 0 if kind == "Sphere" else value("height") / 2
        if kind in ("Sphere", "Capsule"):
            angles = np.linspace(0, np.pi / 2, _SECTIONS // 4 + 1)
            arc = np.column_stack([np.sin(angles), -np.cos(angles)])
            profile = np.vstack([arc * low - [0, half], arc[::-1] * [high, -high] + [0, half]])
        else:
            top = 0 if kind == "Cone" else high
            profile = np.array([[0, -half], [low, -half], [top, half], [0, half]])
        if not (size := np.abs(profile).max()):
            return None
        turned = creation.revolve(profile / size, sections=_SECTIONS)  # it welds at a fixed scale
        vertices, faces = turned.vertices * size, turned.faces
    return Shape(np.roll(np.asarray(vertices), axis + 1, axis=1), np.asarray(faces, np.int32))
