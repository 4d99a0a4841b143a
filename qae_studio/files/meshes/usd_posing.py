"""Turning a stage from its root layer: one more transform on each topmost prim.

No prim is added or moved, so every path, binding and default prim stays as it is.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom

from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.patching import WRAPPER_NAME
from qae_studio.files.meshes.usd_scene import as_array, placements

_OP = f"xformOp:transform:{WRAPPER_NAME}"
_ORDER = "xformOpOrder"
_RESET = "!resetXformStack!"
_EVERY = Usd.PrimIsDefined & ~Usd.PrimIsAbstract


class Opinion(NamedTuple):
    """What the root layer is to say of one prim, or of one variant of it."""

    path: Sdf.Path
    order: list[str]
    op: str = ""
    matrix: np.ndarray | None = None
    is_group: bool = False  # a Scope, or a prim of no type: it must become an Xform to be turned

    def author(self, layer: Sdf.Layer) -> None:
        prim = Sdf.CreatePrimInLayer(layer, self.path)
        if self.is_group:
            prim.typeName = "Xform"
        names = Sdf.ValueTypeNames
        _attribute(prim, _ORDER, names.TokenArray, Sdf.VariabilityUniform).default = self.order
        if self.matrix is not None:
            op = _attribute(prim, self.op, names.Matrix4d, Sdf.VariabilityVarying)
            op.default = Gf.Matrix4d((self.matrix.T + 0.0).tolist())


def _attribute(prim: Sdf.PrimSpec, name: str, *kind: object) -> Sdf.AttributeSpec:
    return prim.attributes.get(name) or Sdf.AttributeSpec(prim, name, *kind)


def turn_stage(stage: Usd.Stage, matrix: np.ndarray) -> list[Opinion]:
    """Turns it, and returns what that took. Refuses unless all that is drawn has followed."""
    before = _drawn(stage)
    tops = list(_tops(stage.GetPseudoRoot()))
    orders = {
        prim.GetPath(): _order(prim)
        for prim in Usd.PrimRange.Stage(stage, _EVERY)
        if prim.IsA(UsdGeom.Xformable)
    }
    turned = [prim.GetPath() for prim in tops]
    turned += [path for path, order in orders.items() if _RESET in order and path not in turned]
    opinions = [each for path in turned for each in _turning(stage, path, matrix)]
    for opinion in opinions:
        opinion.author(stage.GetRootLayer())
    # A prim that refers to a turned one would be turned twice.
    for path in sorted(orders.keys() - set(turned)):
        prim = stage.GetPrimAtPath(path)
        if prim and _order(prim) != orders[path]:
            opinions.append(Opinion(path, orders[path]))
            opinions[-1].author(stage.GetRootLayer())
    after = _drawn(stage)
    for path, matrices in before.items():
        wanted = matrix @ matrices
        if not np.allclose(after.get(path, np.nan), wanted, atol=1e-6 * np.abs(wanted).max()):
            raise Refusal(f"{path} does not follow the prims above it, so it cannot be turned")
    return opinions


def _drawn(stage: Usd.Stage) -> dict[Sdf.Path, np.ndarray]:
    found = placements(stage).items()
    return {prim.GetPath(): matrices for prim, matrices in found if prim.IsA(UsdGeom.Gprim)}


def _order(prim: Usd.Prim) -> list[str]:
    return list(prim.GetAttribute(_ORDER).Get() or []) if prim.HasAttribute(_ORDER) else []


def _tops(parent: Usd.Prim) -> Iterator[Usd.Prim]:
    for prim in parent.GetFilteredChildren(_EVERY):
        if prim.IsA(UsdGeom.Xformable):
            yield prim
        elif prim.GetTypeName() not in ("", "Scope"):
            yield from _tops(prim)
        else:
            below = Usd.PrimRange(prim, Usd.TraverseInstanceProxies(_EVERY))
            if any(each.IsA(UsdGeom.Xformable) for each in below):
                yield prim


def _turning(stage: Usd.Stage, path: Sdf.Path, matrix: np.ndarray) -> list[Opinion]:
    """One opinion; or, where variants give the prim different transforms, one in each."""
    usual = _opinion(stage.GetPrimAtPath(path), path, matrix)
    for name in stage.GetPrimAtPath(path).GetVariantSets().GetNames():
        each = []
        for variant in stage.GetPrimAtPath(path).GetVariantSet(name).GetVariantNames():
            Sdf.CreatePrimInLayer(stage.GetSessionLayer(), path).variantSelections[name] = variant
            inside = path.AppendVariantSelection(name, variant)
            each.append(_opinion(stage.GetPrimAtPath(path), inside, matrix))
        stage.GetSessionLayer().Clear()
        # An opinion of ours in a variant is weaker than one outside, so it is updated in place.
        layer = stage.GetRootLayer()
        is_ours = any(layer.GetAttributeAtPath(one.path.AppendProperty(one.op)) for one in each)
        if is_ours or any(one.order != usual.order for one in each):
            return each
    return [usual]


def _opinion(prim: Usd.Prim, path: Sdf.Path, matrix: np.ndarray) -> Opinion:
    if not prim.IsA(UsdGeom.Xformable):
        return Opinion(path, [_OP], _OP, matrix, is_group=True)
    order = _order(prim)
    start = max((index + 1 for index, op in enumerate(order) if op == _RESET), default=0)
    first = order[start] if order[start:] else ""
    if first.startswith(_OP) and not (op := prim.GetAttribute(first)).GetNumTimeSamples():
        return Opinion(path, order, first, matrix @ as_array(op.Get() or Gf.Matrix4d(1)))
    names = (f"{_OP}_{number}" if number else _OP for number in count())
    name = next(each for each in names if each not in order)
    return Opinion(path, [*order[:start], name, *order[start:]], name, matrix)
