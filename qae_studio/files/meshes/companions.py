"""Placing the copies of the materials, images and buffers that go with a model."""

import filecmp
import hashlib
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from qae_studio.files.manifest import relative_path
from qae_studio.files.meshes.limits import MAX_FILE_BYTES, Refusal
from qae_studio.files.meshes.patching import Writer, verbatim, writing
from qae_studio.files.meshes.references import ROOTED, UNDECODED, is_image, lies_in, locate, matches

Claim = Callable[[PurePosixPath, str], bool]

_MAX_RENAMES = 10_000
_NOT_IN_NAMES = re.compile(r'[<>:"|?*\0-\x1f]|[^/]{256}')


@dataclass(frozen=True)
class OutputFile:
    path: PurePosixPath  # below the output folder
    source: Path
    write: Writer
    digest: str | None = None  # a companion's SHA-256


def _pointed_at(reference: str, path: Path, base: PurePosixPath) -> PurePosixPath | None:
    """The place that a reference to `path` names from `base`, if that is in the output folder."""
    name = reference.replace("\\", "/")
    parts = posixpath.normpath(base / name).split("/")
    if ROOTED.match(name) or _NOT_IN_NAMES.search(name) or parts[0] in (".", ".."):
        return None
    for back in range(1, min(len(parts) + 1, len(path.parts))):
        if UNDECODED.search(parts[-back]):
            parts[-back] = path.parts[-back]
    return None if ".." in parts else PurePosixPath(*parts)


class Companions:
    """Collects what goes with one copy, and what its row should say."""

    def __init__(
        self,
        source: Path,
        target: PurePosixPath,
        claim: Claim,
        gather: Sequence[Path],
        out: Path | None,
    ) -> None:
        self.folder = source.parent
        self.output_folder = target.parent
        self.files: dict[PurePosixPath, OutputFile] = {}
        self.notes: list[str] = []
        self.outside: list[Path] = []
        self._gather = frozenset(gather or [source.parent.resolve()])
        self._out = out
        self._claim = claim
        self._taken = {str(target).casefold()}
        self._digests: dict[Path, str] = {}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def find(
        self, reference: str, is_kind: Callable[[Path], bool], kind: str, *folders: Path
    ) -> Path | None:
        """The file, if it is there and is what it should be; otherwise a note."""
        path = locate(reference, *folders, self.folder)
        shown = UNDECODED.sub("\ufffd", reference)
        try:
            if path is None:
                self.note(f"{shown} is missing")
            elif path.stat().st_size > MAX_FILE_BYTES:
                self.note(f"{shown} is too large, and was not copied")
            elif not is_kind(path):
                self.note(f"{shown} is not {kind}, and was not copied")
            else:
                return self._or_twin_inside(path, reference, *folders, self.folder)
        except OSError as error:
            self.note(f"{shown} cannot be read: {error.strerror}")
        return None

    def may_copy(self, path: Path) -> bool:
        return lies_in(path, self._gather)

    def bring_image(
        self, reference: str, folder: Path | None = None, base: PurePosixPath | None = None
    ) -> str:
        """Returns the reference for the copy to use. See `add` for `base`."""
        path = self.find(reference, is_image, "an image", folder or self.folder)
        return reference if path is None else self.add(reference, path, base=base)

    def landing(self, reference: str, path: Path, base: PurePosixPath) -> PurePosixPath:
        """Where the reference points if that is inside the output folder, else in `base`."""
        return _pointed_at(reference, path, base) or base / path.name

    def add(
        self,
        reference: str,
        path: Path,
        *,
        base: PurePosixPath | None = None,
        content: bytes | None = None,
    ) -> str:
        """Plans a companion's copy, and returns the reference that finds it.

        `base` is the output folder of the file that refers to it; by default the model's. A file
        outside the folders that the user named stays there: anyone's model can name any file.
        """
        base = self.output_folder if base is None else base
        if not self.may_copy(path):
            return self._leave(reference, path, base)
        digest = self._digest(path) if content is None else hashlib.sha256(content).hexdigest()
        place = self._free_place(self.landing(reference, path, base), digest)
        write = verbatim(path) if content is None else writing([content])
        self.files.setdefault(place, OutputFile(place, path, write, digest))
        if place == _pointed_at(reference, path, base):
            return reference
        return posixpath.relpath(f"/{place}", f"/{base}")

    def left_outside(self, path: Path) -> None:
        if (real := path.resolve()) not in self.outside:
            self.outside.append(real)

    def _leave(self, reference: str, path: Path, base: PurePosixPath) -> str:
        self.left_outside(path)
        how = "is a link that leads" if self.may_copy(path.parent) else "lies"
        self.note(
            f"{UNDECODED.sub(chr(0xFFFD), reference)} {how} outside the folders that were named, "
            "so it was not copied; the copy points at it where it is"
        )
        if Path(reference).is_absolute() and Path(reference) == path:
            return reference
        place = path.parent.resolve() / path.name
        if self._out is None:
            return place.as_posix()
        return relative_path(place, (self._out / base).resolve())

    def _or_twin_inside(self, path: Path, reference: str, *folders: Path) -> Path:
        """A library that was copied often still names its old place, and has the file itself."""
        inside = () if self.may_copy(path) else filter(self.may_copy, matches(reference, *folders))
        return next((each for each in inside if filecmp.cmp(each, path, shallow=False)), path)

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            with path.open("rb") as stream:
                self._digests[path] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digests[path]

    def _free_place(self, wanted: PurePosixPath, digest: str) -> PurePosixPath:
        for number in range(1, _MAX_RENAMES + 1):
            place = wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted
            if place in self.files and self.files[place].digest == digest:
                return place
            key = str(place).casefold()
            if key not in self._taken and self._claim(place, digest):
                self._taken.add(key)
                return place
        raise Refusal(f"no free name was found for {wanted.name} in the output folder")
