"""What a USD stage draws, at the start of its animation and with its skeletons at rest."""

from collections.abc import Callable, Iterator

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdSkel, Vt

from qae_studio.files.meshes import polygons
from qae_studio.files.meshes.limits import MAX_PLACEMENTS, Refusal, check_limit
from qae_studio.files.meshes.scene import Placed, assemble, world_matrices
from qae_studio.files.meshes.usd_looks import LookReader
from qae_studio.files.meshes.usd_solids import solid
from qae_studio.geometry.shape import Shape

_CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)


def first_time(stage: Usd.Stage) -> Usd.TimeCode:
    if stage.HasAuthoredTimeCodeRange():
        return Usd.TimeCode(stage.GetStartTimeCode())
    return Usd.TimeCode.EarliestTime()


def as_array(matrices: object) -> np.ndarray:
    """USD's matrices act on row vectors."""
    return np.array(matrices, float).swapaxes(-1, -2)


def placements(stage: Usd.Stage) -> dict[Usd.Prim, np.ndarray]:
    """Each visible prim, with the (K, 4, 4) matrices of its instances. One stands for them all."""
    time = first_time(stage)
    transforms = UsdGeom.XformCache(time)
    standing_for: dict[Sdf.Path, Usd.Prim] = {}

    def node(prim: Usd.Prim) -> Usd.Prim:
        shared = prim.GetPrimInPrototype() if prim.IsInstanceProxy() else prim
        return standing_for.setdefault(shared.GetPath(), prim)

    def is_shown(prim: Usd.Prim) -> bool:
        image = UsdGeom.Imageable(prim)
        return not image or image.GetVisibilityAttr().Get(time) != "invisible"

    def links(prim: Usd.Prim) -> Iterator[tuple[Usd.Prim, np.ndarray]]:
        if instancer := UsdGeom.PointInstancer(prim):
            targets = map(stage.GetPrimAtPath, instancer.GetPrototypesRel().GetForwardedTargets())
            prototypes = [node(each) if each and is_shown(each) else None for each in targets]
            for index, matrix in _instances(instancer, time):
                if prototypes[index]:
                    yield prototypes[index], matrix
            return
        for child in filter(is_shown, prim.GetFilteredChildren(_CHILDREN)):
            if child.GetSpecifier() != Sdf.SpecifierClass:
                matrix, resets = transforms.GetLocalTransformation(child)
                if resets:
                    matrix = matrix * transforms.GetLocalToWorldTransform(prim).GetInverse()
                yield node(child), as_array(matrix)

    return world_matrices(stage.GetPseudoRoot(), links)


def _instances(
    instancer: UsdGeom.PointInstancer, time: Usd.TimeCode
) -> Iterator[tuple[int, np.ndarray]]:
    indices = np.array(instancer.GetProtoIndicesAttr().Get(time) or [], int)
    check_limit(len(indices), MAX_PLACEMENTS, "nodes, counting every instance")
    if mask := instancer.ComputeMaskAtTime(time):
        indices = indices[np.array(mask)]
    matrices = instancer.ComputeInstanceTransformsAtTime(time, time)
    if len(matrices) != len(indices):
        raise Refusal(f"the instances of {instancer.GetPath()} do not match their positions")
    return zip(indices.tolist(), as_array(matrices) if len(indices) else (), strict=True)


def read_stage(stage: Usd.Stage, texture: Callable[[str], bytes | None] | None) -> Shape:
    """With `texture`, which loads an image, the shape has its appearance."""
    time = first_time(stage)
    looks = LookReader(time, texture) if texture else None
    drawn = {prim: each for prim, each in placements(stage).items() if prim.IsA(UsdGeom.Gprim)}
    purposes = {prim: UsdGeom.Imageable(prim).ComputePurpose() for prim in drawn}
    chosen = [prim for prim in drawn if purposes[prim] in ("default", "render")]
    skeletons = UsdSkel.Cache()
    for root in {UsdSkel.Root.Find(prim).GetPrim() for prim in drawn}:
        if root:
            skeletons.Populate(UsdSkel.Root(root), _CHILDREN)

    def placed() -> Iterator[Placed]:
        for prim in chosen or [prim for prim in drawn if purposes[prim] == "proxy"]:
            shape = solid(prim, time)
            if based := UsdGeom.PointBased(prim):
                points = _at_rest(prim, based.GetPointsAttr().Get(time), skeletons, time)
                shape = _mesh(prim, points, time, looks) if len(points) else None
            elif shape and looks:
                shape = looks.dressed(prim, shape)
            if shape:
                yield shape, drawn[prim]

    up = f"+{UsdGeom.GetStageUpAxis(stage)}".upper()
    unit = UsdGeom.GetStageMetersPerUnit(stage)
    return assemble(placed(), up if up == "+Z" else "+Y", unit if 0 < unit < np.inf else None)


def _at_rest(
    prim: Usd.Prim, points: Vt.Vec3fArray | None, skeletons: UsdSkel.Cache, time: Usd.TimeCode
) -> np.ndarray:
    """The points in the prim's own space, where its skeleton, if it has one, holds them."""
    skinning = skeletons.GetSkinningQuery(prim)
    skeleton = skinning and UsdSkel.BindingAPI(prim).GetInheritedSkeleton()
    if points and skeleton and skinning.HasJointInfluences():
        query = skeletons.GetSkelQuery(skeleton)
        rest = query.ComputeJointSkelTransforms(time, True) or []
        bound = query.GetJointWorldBindTransforms() or []
        transforms = UsdGeom.XformCache(time)
        to_prim = transforms.GetLocalToWorldTransform(skeleton.GetPrim())
        to_prim *= transforms.GetLocalToWorldTransform(prim).GetInverse()
        if len(rest) == len(bound) > 0:
            joints = [b.GetInverse() * r * to_prim for b, r in zip(bound, rest, strict=True)]
            skinning.ComputeSkinnedPoints(Vt.Matrix4dArray(joints), points, time)
    return np.array(points or [], float).reshape(-1, 3)


def _mesh(
    prim: Usd.Prim, points: np.ndarray, time: Usd.TimeCode, looks: LookReader | None
) -> Shape:
    mesh = UsdGeom.Mesh(prim)
    if not mesh:
        shape = Shape(points, strokes=points)
        return looks.dressed(prim, shape) if looks else shape
    sizes, indices, holes = (
        np.array(prim.GetAttribute(name).Get(time) or [], np.int64)
        for name in ("faceVertexCounts", "faceVertexIndices", "holeIndices")
    )
    if sizes.sum() != len(indices) or (sizes < 0).any():
        raise Refusal(f"the faces of {prim.GetPath()} do not match their list of corners")
    corners = polygons.triangulate(points, indices, sizes)
    owners = polygons.owners(sizes, corners)
    if len(holes):
        kept = ~np.isin(owners, holes)
        corners, owners = corners[kept], owners[kept]
    if mesh.GetOrientationAttr().Get() == "leftHanded":
        corners = corners[:, ::-1]
    shape = Shape(points, indices[corners].astype(np.int32))
    return looks.dressed(prim, shape, corners, owners) if looks else shape
