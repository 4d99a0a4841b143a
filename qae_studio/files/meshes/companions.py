"""Placing the copies of the materials, images, buffers and other files that go with a model."""

import filecmp
import hashlib
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from qae_studio.files.meshes.file_sets import FileSet, numbered_files, split_name
from qae_studio.files.meshes.limits import MAX_FILE_BYTES, Refusal
from qae_studio.files.meshes.patching import Writer, verbatim, writing
from qae_studio.files.meshes.references import (
    ROOTED,
    UNDECODED,
    as_japanese,
    lies_in,
    locate,
    matches,
)
from qae_studio.files.meshes.side_files import is_side_file, is_texture
from qae_studio.files.places import relative_path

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
    if UNDECODED.search(name):
        japanese = as_japanese(reference).replace("\\", "/")
        if all(part.isascii() or part in path.parts for part in japanese.split("/")):
            name = japanese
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
        self.embedded: list[Path] = []  # whose content went into the model
        self.gather = frozenset(gather or [source.parent.resolve()])
        self._out = out
        self._claim = claim
        self._taken = {str(target).casefold()}
        self._digests: dict[Path, str] = {}

    def note(self, text: str) -> None:
        text = UNDECODED.sub("\ufffd", text)
        if text not in self.notes:
            self.notes.append(text)

    def find(
        self, reference: str, is_kind: Callable[[Path], bool], kind: str, *folders: Path
    ) -> Path | None:
        """The file, if it is there and is what it should be; otherwise a note."""
        path = locate(reference, *folders, self.folder)
        if path is None:
            self.note(f"{reference} is missing")
        elif self._is_usable(path, reference, is_kind, kind):
            return self._or_twin_inside(path, reference, *folders, self.folder)
        return None

    def may_copy(self, path: Path) -> bool:
        return lies_in(path, self.gather)

    def bring_image(
        self,
        reference: str,
        folder: Path | None = None,
        base: PurePosixPath | None = None,
        *,
        is_sequence: bool = False,
    ) -> str:
        """With all its tiles or frames. Returns the copy's reference. See `add` for `base`."""
        folder = folder or self.folder
        named = locate(reference, folder, self.folder)
        if tiles := numbered_files(reference, folder, self.folder, is_sequence=is_sequence):
            usable = {
                rest: path
                for rest, path in tiles.members.items()
                if self._is_usable(path, path.name, is_texture, "an image")
            }
            if len(usable) > bool(named):
                return self.add_set(reference, FileSet(tiles.head, usable), base=base)
        path = self.find(reference, is_texture, "an image", folder)
        return reference if path is None else self.add(reference, path, base=base)

    def bring_side_file(
        self, reference: str, folder: Path | None = None, base: PurePosixPath | None = None
    ) -> str:
        """As `bring_image`, where the file may be a sound, a shader or the like too."""
        folder = folder or self.folder
        if numbered_files(reference, folder, self.folder):
            return self.bring_image(reference, folder, base)
        path = self.find(reference, is_side_file, "of a kind that goes with a model", folder)
        return reference if path is None else self.add(reference, path, base=base)

    def bring_library(
        self,
        reference: str,
        path: Path,
        rewrite: Callable[[PurePosixPath], bytes],
        base: PurePosixPath | None = None,
    ) -> str:
        """For a file that names others. `rewrite(its output folder)` brings those, and gives it."""
        base = self.output_folder if base is None else base
        folder = self.landing(reference, path, base).parent
        if self.may_copy(path):
            return self.add(reference, path, base=base, content=rewrite(folder))
        # It is used where it is. The user is still asked about the outside files that it needs.
        before = dict(self.files), set(self._taken), list(self.notes)
        rewrite(folder)
        self.files, self._taken, self.notes = before
        return self.add(reference, path, base=base)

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
            return self._leave(reference, path, [path], base)
        digest = self._digest(path) if content is None else hashlib.sha256(content).hexdigest()
        wanted = self.landing(reference, path, base)
        stem = self._free_start(wanted.parent, wanted.stem, {wanted.suffix: digest})
        place = wanted.with_name(stem + wanted.suffix)
        write = verbatim(path) if content is None else writing([content])
        self.files.setdefault(place, OutputFile(place, path, write, digest))
        if place == _pointed_at(reference, path, base):
            return reference
        return posixpath.relpath(f"/{place}", f"/{base}")

    def add_set(self, reference: str, files: FileSet, *, base: PurePosixPath | None = None) -> str:
        """As `add`. One reference finds them all, so they stay, move or get a number together."""
        base = self.output_folder if base is None else base
        way, name = split_name(reference)
        rest, first = next(iter(files.members.items()))
        ending = name[len(files.head) :]
        if outside := [path for path in files.members.values() if not self.may_copy(path)]:
            pattern = first.parent / (first.name[: len(first.name) - len(rest)] + ending)
            return self._leave(reference, pattern, outside, base)
        pointed = _pointed_at(way + files.head + rest, first, base)
        folder = pointed.parent if pointed else base
        digests = {rest: self._digest(path) for rest, path in files.members.items()}
        head = self._free_start(folder, files.head, digests)
        for rest, path in files.members.items():
            place = folder / (head + rest)
            self.files.setdefault(place, OutputFile(place, path, verbatim(path), digests[rest]))
        if pointed and head == files.head:
            return reference
        return posixpath.relpath(f"/{folder / (head + ending)}", f"/{base}")

    def point_at(self, reference: str, path: Path, base: PurePosixPath) -> str:
        """The reference that finds the file where it is now, from `base` in the output folder."""
        if Path(reference).is_absolute() and Path(reference) == path:
            return reference
        place = path.parent.resolve() / path.name
        if self._out is None:
            return place.as_posix()
        return relative_path(place, (self._out / base).resolve())

    def _leave(self, reference: str, named: Path, files: list[Path], base: PurePosixPath) -> str:
        self.outside += [real for path in files if (real := path.resolve()) not in self.outside]
        how = "is a link that leads" if self.may_copy(named.parent) else "lies"
        self.note(
            f"{reference} {how} outside the folders that were named, so it was not copied; "
            "the copy points at it where it is"
        )
        return self.point_at(reference, named, base)

    def _is_usable(self, path: Path, name: str, is_kind: Callable[[Path], bool], kind: str) -> bool:
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                self.note(f"{name} is too large, and was not copied")
            elif not is_kind(path):
                self.note(f"{name} is not {kind}, and was not copied")
            else:
                return True
        except OSError as error:
            self.note(f"{name} cannot be read: {error.strerror}")
        return False

    def _or_twin_inside(self, path: Path, reference: str, *folders: Path) -> Path:
        """A library that was copied often still names its old place, and has the file itself."""
        inside = () if self.may_copy(path) else filter(self.may_copy, matches(reference, *folders))
        with suppress(OSError):
            return next((each for each in inside if filecmp.cmp(each, path, shallow=False)), path)
        return path

    def _digest(self, path: Path) -> str:
        if path not in self._digests:
            with path.open("rb") as stream:
                self._digests[path] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digests[path]

    def _free_start(self, folder: PurePosixPath, wanted: str, digests: Mapping[str, str]) -> str:
        """`wanted`, with a number if need be, so that it is free with each of these endings."""

        def is_free(place: PurePosixPath, digest: str) -> bool:
            if place in self.files:
                return self.files[place].digest == digest
            return str(place).casefold() not in self._taken and self._claim(place, digest)

        for number in range(1, _MAX_RENAMES + 1):
            start = f"{wanted}-{number}" if number > 1 else wanted
            places = {folder / (start + rest): digest for rest, digest in digests.items()}
            if all(is_free(*each) for each in places.items()):
                self._taken.update(str(place).casefold() for place in places)
                return start
        raise Refusal(f"no free name was found for {wanted} in the output folder")
