"""The colours of a USD stage: display colours, and the diffuse input of UsdPreviewSurface."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade

from qae_studio.files.meshes.looks import (
    Attribute,
    Look,
    as_colour,
    colour_bytes,
    per_face,
    split_parts,
    to_srgb,
)
from qae_studio.geometry.shape import Part, Shape

_UV_NAMES = ("st", "st0", "UVMap", "uv")


class LookReader:
    def __init__(self, time: Usd.TimeCode, texture: Callable[[str], bytes | None]) -> None:
        self._time = time
        self._texture = texture
        self._known: dict[Sdf.Path, tuple[Look, str]] = {}

    def dressed(
        self,
        prim: Usd.Prim,
        shape: Shape,
        corners: np.ndarray | None = None,
        owners: np.ndarray | None = None,
    ) -> Shape:
        """`corners` and `owners` give each triangle's place among a mesh's corners and faces."""

        def attribute(name: str) -> Attribute | None:
            primvar = UsdGeom.PrimvarsAPI(prim).FindPrimvarWithInheritance(name)
            if not (primvar and (values := primvar.ComputeFlattened(self._time))):
                return None
            table, spread = np.atleast_2d(np.array(values, float)), primvar.GetInterpolation()
            if spread == "constant" or len(table) == 1:
                return Attribute(table[:1], np.zeros_like(shape.faces))
            if spread == "uniform":
                return None if owners is None else per_face(table, owners)
            rows = corners if spread == "faceVarying" else shape.faces
            return None if rows is None else Attribute(table, rows)

        colours = attribute("displayColor")
        plain = Look()
        if colours and len(colours.values) == 1:
            plain, colours = Look(as_colour(to_srgb(colours.values[0]))), None
        elif colours:
            colours = Attribute(colour_bytes(to_srgb(colours.values), 1), colours.rows)
        if not shape.is_mesh:
            fits = colours and len(colours.values) == len(shape.vertices)
            each = colours.values if colours and fits else None
            part = Part(shape.vertices, shape.faces, plain.colour, each)
            return replace(shape, parts=(part,) if fits or plain.colour else ())

        subsets = UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets()
        bound = [self._bound(each.GetPrim()) for each in (prim, *subsets)]
        materials = np.zeros(len(shape.faces), int)
        for index, subset in enumerate(subsets if owners is not None else (), 1):
            faces = np.array(subset.GetIndicesAttr().Get(self._time) or [], int)
            materials[np.isin(np.asarray(owners), faces)] = index
        names = [*(name for _, name in bound if name), *_UV_NAMES]
        is_textured = any(look.texture for look, _ in bound)
        uv = next(filter(None, map(attribute, names)), None) if is_textured else None
        uv = uv and Attribute(uv.values[:, :2], uv.rows)
        looks = [plain if look == Look() else look for look, _ in bound]
        parts = split_parts(shape.vertices, shape.faces, materials, looks, uv, colours)
        return replace(shape, parts=parts)

    def _bound(self, prim: Usd.Prim) -> tuple[Look, str]:
        """The look of its material, and the name of the coordinates that its texture uses."""
        material = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("preview")[0]
        if not material:
            return Look(), ""
        if material.GetPath() not in self._known:
            self._known[material.GetPath()] = self._look(material.ComputeSurfaceSource()[0])
        return self._known[material.GetPath()]

    def _look(self, surface: UsdShade.Shader) -> tuple[Look, str]:
        diffuse = self._input(surface, "diffuseColor")
        if not isinstance(diffuse, UsdShade.Shader):
            return Look(None if diffuse is None else as_colour(to_srgb(np.array(diffuse)))), ""
        file, reader = self._input(diffuse, "file"), self._input(diffuse, "st")
        name = self._input(self._input(reader, "in") or reader, "varname")
        image = self._texture(file.path) if isinstance(file, Sdf.AssetPath) else None
        return Look(texture=image), name if isinstance(name, str) else ""

    def _input(self, shader: object, name: str) -> Any:
        """Its value, or the shader that computes it."""
        port = isinstance(shader, UsdShade.Shader) and shader and shader.GetInput(name)
        for source in port.GetValueProducingAttributes() if port else ():
            if UsdShade.Output.IsOutput(source):
                return UsdShade.Shader(source.GetPrim())
            return source.Get(self._time)
        return None
