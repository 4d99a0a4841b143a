"""USD's files: opening a layer, composing a stage from several, and saving one."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pxr import Ar, Sdf, Tf, Usd, UsdUtils

from qae_studio.files.meshes.limits import Refusal, check_limit
from qae_studio.files.meshes.references import (
    Textures,
    is_drawable,
    lies_in,
    locate_to_draw,
    matches,
)
from qae_studio.files.unzipping import Member, Unpacker

MAX_LAYERS = 10_000

_LAYER_SUFFIXES = (".usd", ".usda", ".usdc", ".usdz")
_CRATE, _TEXT, _PACKAGE = b"PXR-USDC", b"#usda", b"PK\3\4"


def names_layer(reference: str) -> bool:
    return reference.lower().endswith(_LAYER_SUFFIXES)


def _head(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(8)


def is_layer(path: Path) -> bool:
    return _head(path).startswith((_CRATE, _TEXT, _PACKAGE))


def is_package(path: Path) -> bool:
    return _head(path).startswith(_PACKAGE)


def is_text(path: Path) -> bool:
    return _head(path).startswith(_TEXT)


def open_layer(path: Path) -> Sdf.Layer:
    """A private copy: USD would otherwise hand out the one that it read before."""
    if not is_layer(path):
        raise Refusal(f"{path.name} is not a USD file: it starts with neither #usda nor PXR-USDC")
    try:
        layer = Sdf.Layer.OpenAsAnonymous(str(path))
    except Tf.ErrorException as error:
        cause = error.args[0].commentary.replace(str(path), path.name).strip().splitlines()[0]
        raise Refusal(f"{path.name} is damaged: {cause[:200]}") from error
    if not layer:
        raise Refusal(f"{path.name} is damaged")
    return layer


def layer_bytes(layer: Sdf.Layer, source: Path) -> bytes:
    """In the source's encoding. Text keeps the comments at its top, where a licence stands."""
    if is_text(source):
        top = re.match(rb"[^\n]*\n(\s*#[^\n]*\n)*", source.read_bytes())
        first, rest = layer.ExportToString().encode().split(b"\n", 1)
        return b"\n".join([first, top[0].split(b"\n", 1)[1] + rest if top else rest])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "layer.usdc")
        layer.Export(str(file))
        return file.read_bytes()


def rename_assets(layer: Sdf.Layer, rename: Callable[[str], str]) -> bool:
    """Each file that the layer names, in any variant. Returns whether a name changed."""
    names: dict[str, str] = {}
    UsdUtils.ModifyAssetPaths(layer, lambda name: names.setdefault(name, name), True)
    changed = {name: new for name in sorted(names) if name and (new := rename(name)) != name}
    if changed:
        UsdUtils.ModifyAssetPaths(layer, lambda name: changed.get(name, name), True)
    return bool(changed)


class Composition:
    """A stage whose layers we found and opened ourselves.

    USD is left no path to follow, so it cannot be sent to a device or to another host, and a
    reference is found in any letter case, as in the other formats.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self.missing: list[str] = []  # layers
        self.layers: dict[Path, Sdf.Layer] = {}
        self._packages: dict[Path, list[Member]] = {}
        self._scratch = scratch
        self._unpacker = Unpacker(scratch)
        self._textures = Textures()
        self._assets: dict[str, tuple[str, Path]] = {}
        self._waiting: list[Path] = []
        self.root_file = self._root_of(path)
        self.root = self._layer(self.root_file)
        while self._waiting:
            self._link(self._waiting.pop())
        self.stage = Usd.Stage.Open(self.root)

    def members(self, package: Path) -> list[Member]:
        """Of a USDZ file, unpacked. The first is its root layer."""
        package = package.resolve()
        if package not in self._packages:
            check_limit(len(self._packages), MAX_LAYERS, "layers")
            found = self._unpacker.unpack(package, f"{len(self._packages)}/")
            if self._unpacker.problems:
                raise Refusal(f"in the package, {self._unpacker.problems[0].split('/', 1)[1]}")
            if not found or not names_layer(found[0].file.name):
                raise Refusal("not a USDZ package: its first file is not a USD layer")
            self._packages[package] = found
        return self._packages[package]

    def outside_files(self) -> list[Path]:
        """The layers and packages that were read, but not those inside a package."""
        files = [*self.layers, *self._packages]
        return [file for file in files if not lies_in(file, [self._scratch])]

    def texture(self, key: str) -> bytes | None:
        """The image that an attribute of the stage names."""
        if key not in self._assets:
            return None
        name, layer = self._assets[key]
        name = name.replace("<UDIM>", "1001")
        if not (Ar.IsPackageRelativePath(name) or lies_in(layer, [self._scratch])):
            return self._textures.load(name, layer.parent, self.root_file.parent)
        file = self._find(name, layer)
        return data if file and is_drawable(data := file.read_bytes()) else None

    def _root_of(self, path: Path) -> Path:
        return self._root_of(self.members(path)[0].file) if is_package(path) else path

    def _layer(self, path: Path) -> Sdf.Layer:
        path = path.parent.resolve() / path.name
        if path not in self.layers:
            check_limit(len(self.layers), MAX_LAYERS, "layers")
            self.layers[path] = open_layer(path)
            self._waiting.append(path)
        return self.layers[path]

    def _link(self, path: Path) -> None:
        def rename(name: str) -> str:
            if not names_layer(name.rstrip("]")):
                key = f"anon:asset-{len(self._assets)}"
                self._assets[key] = name, path
                return key
            if (file := self._find(name, path)) and is_layer(file):
                return self._layer(self._root_of(file)).identifier
            self.missing.append(name)
            return ""

        rename_assets(self.layers[path], rename)

    def _find(self, name: str, layer: Path) -> Path | None:
        """What lies in a package finds nothing outside it. `a.usdz[b.png]` is a member."""
        outer, inner = Ar.SplitPackageRelativePathOuter(name)
        folders = layer.parent, self.root_file.parent
        if lies_in(layer, [self._scratch]):
            file = next((f for f in matches(outer, *folders) if lies_in(f, [self._scratch])), None)
        else:
            file = locate_to_draw(outer, *folders)
        if file and inner:
            return self._find(inner, self.members(file)[0].file) if is_package(file) else None
        return file


@contextmanager
def composed(path: Path) -> Iterator[Composition]:
    quiet = UsdUtils.CoalescingDiagnosticDelegate()  # takes USD's warnings while it lives
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield Composition(path, Path(scratch).resolve())
    finally:
        del quiet
