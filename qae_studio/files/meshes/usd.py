"""USD and USDZ, through usd-core. A copy differs in its root layer, which carries the turn."""

import os
import re
import time
from pathlib import Path, PurePosixPath

from pxr import Ar, Sdf

from qae_studio.files.meshes import usd_layers
from qae_studio.files.meshes.companions import Companions
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.patching import Turn, Writer, not_baked, verbatim, writing
from qae_studio.files.meshes.references import locate
from qae_studio.files.meshes.usd_layers import composed, layer_bytes, open_layer
from qae_studio.files.meshes.usd_posing import turn_stage
from qae_studio.files.meshes.usd_scene import read_stage
from qae_studio.files.unzipping import Member
from qae_studio.geometry.shape import Shape

_LATER_COMMENT = re.compile(rb"(?m)^[ \t]*[^#\s][^\n]*\n\s*#")


def read(path: Path, appearance: bool) -> Shape:
    with composed(path) as scene:
        shape = read_stage(scene.stage, scene.texture if appearance else None)
        if scene.missing and not len(shape.vertices):
            raise Refusal(f"its layer {scene.missing[0]} is missing")
        return shape


def inputs(path: Path) -> list[Path]:
    """The other files that its geometry is read from."""
    with composed(path) as scene:
        return [file for file in scene.outside_files() if not file.samefile(path)]


def own_layers(path: Path) -> list[Path]:
    """Those that make up its asset: its sublayers, and what its main prim refers to.

    What other prims refer to, as in a furnished room, are assets of their own.
    """
    layer = open_layer(path)
    roots = list(layer.rootPrims)
    prims = [prim for prim in roots if len(roots) == 1 or prim.name == layer.defaultPrim]
    names = list(layer.subLayerPaths)
    for prim in prims:
        prims += [each.primSpec for some in prim.variantSets.values() for each in some.variantList]
        arcs = [*prim.referenceList.GetAppliedItems(), *prim.payloadList.GetAppliedItems()]
        names += [arc.assetPath for arc in arcs]
    found = {file.resolve() for name in names if (file := locate(name, path.parent))}
    return sorted(found - {path.resolve()})


def plan(path: Path, turn: Turn, companions: Companions) -> Writer:
    with composed(path) as scene:
        layer = open_layer(scene.root_file)
        is_package = scene.root_file != path
        changed = not is_package and _Bringer(path, companions).bring_all(layer, path, None)
        for name in scene.missing if is_package else ():
            companions.note(f"{name} is missing")
        changed |= _declare(layer, turn, companions)
        if turn.moves:
            for opinion in turn_stage(scene.stage, turn.placement):
                opinion.author(layer)
            if turn.bake:
                companions.note(not_baked("USD holds it as a transform of the topmost prims"))
        if not (changed or turn.moves):
            return verbatim(path)
        data = _saved(layer, scene.root_file, companions)
        return writing([_package(scene.members(path), data) if is_package else data])


def _declare(layer: Sdf.Layer, turn: Turn, companions: Companions) -> bool:
    """Returns whether the layer changed."""
    root, wanted = layer.pseudoRoot, dict[str, str | float]()
    if turn.up in ("+Y", "+Z"):
        wanted["upAxis"] = turn.up[1]
    elif turn.up:
        companions.note(f"USD cannot declare {turn.up} as up")
    if turn.unit:
        wanted["metersPerUnit"] = turn.unit
    usual = {"upAxis": "Y", "metersPerUnit": 0.01}
    stated = {key: root.GetInfo(key) if root.HasInfo(key) else usual[key] for key in wanted}
    for key in wanted if wanted != stated else ():
        root.SetInfo(key, wanted[key])
    return wanted != stated


def _saved(layer: Sdf.Layer, source: Path, companions: Companions) -> bytes:
    if usd_layers.is_text(source) and _LATER_COMMENT.search(source.read_bytes()):
        companions.note(f"the # comments in the body of {source.name} could not be carried")
    return layer_bytes(layer, source)


def _package(members: list[Member], root_layer: bytes) -> bytes:
    """The same members in the same order, stored and aligned as USDZ demands."""
    if usd_layers.is_package(root := members[0].file):
        raise Refusal("its root layer is another package")
    new_root, package = (root.with_name(f"{root.name}{end}") for end in (".new", ".package"))
    new_root.write_bytes(root_layer)
    with Sdf.ZipFileWriter.CreateNew(str(package)) as writer:
        for name, date, file in [members[0]._replace(file=new_root), *members[1:]]:
            packed = time.mktime((*date, 0, 0, -1))
            os.utime(file, (packed, packed))  # the writer records it
            writer.AddFile(str(file), name)
    return package.read_bytes()


class _Bringer:
    """Plans the copies of the files that a layer names, and of those that they name."""

    def __init__(self, source: Path, companions: Companions) -> None:
        self._companions = companions
        self._open = {source.resolve()}
        self._rewritten: dict[tuple[Path, PurePosixPath], bytes] = {}

    def bring_all(self, layer: Sdf.Layer, path: Path, base: PurePosixPath | None) -> bool:
        """Returns whether a reference had to change."""
        return usd_layers.rename_assets(layer, lambda name: self._bring(name, path.parent, base))

    def _bring(self, reference: str, folder: Path, base: PurePosixPath | None) -> str:
        companions = self._companions
        name, member = Ar.SplitPackageRelativePathOuter(reference)
        if not usd_layers.names_layer(name):
            return companions.bring_side_file(reference, folder, base)
        path = companions.find(name, usd_layers.is_layer, "a USD layer", folder)
        if path is None or path.resolve() in self._open:
            return reference
        if usd_layers.is_package(path):
            new = companions.add(name, path, base=base)
            return Ar.JoinPackageRelativePath(new, member) if member else new
        return companions.bring_library(name, path, lambda to: self._rewrite(path, to), base)

    def _rewrite(self, path: Path, base: PurePosixPath) -> bytes:
        real = path.resolve()
        if (real, base) in self._rewritten:
            return self._rewritten[real, base]
        self._open.add(real)
        layer = open_layer(path)
        changed = self.bring_all(layer, path, base)
        self._open.remove(real)
        data = _saved(layer, path, self._companions) if changed else path.read_bytes()
        if not self._is_on_trial():
            self._rewritten[real, base] = data
        return data

    def _is_on_trial(self) -> bool:
        """Below a layer that stays where it is, whatever was planned is taken back."""
        return not all(map(self._companions.may_copy, self._open))
