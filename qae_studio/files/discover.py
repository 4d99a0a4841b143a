"""Finds the shape files under the paths that a user names."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

from qae_studio.errors import UsageError
from qae_studio.files import archives
from qae_studio.files.meshes import SUFFIXES
from qae_studio.files.meshes.limits import Refusal
from qae_studio.files.meshes.usd_parts import layers_of_others
from qae_studio.files.other_formats import why_unread
from qae_studio.files.places import stable_path

_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"}
_MOST_NAMED = 20


@dataclass(frozen=True)
class Source:
    path: Path
    relative: Path  # below the folder that was named; just the name of a file that was named
    # Real folders that its companions may be copied from: the one it was found under comes first.
    gather: tuple[Path, ...] = field(default=(), compare=False)
    named: Path | None = field(default=None, compare=False)  # a member, by way of its archive

    @property
    def name(self) -> str:
        """As the user would write it."""
        return (self.named or self.path).as_posix()


def real_path(path: Path) -> Path:
    """Unlike Path.resolve, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def file_place(path: Path) -> Path:
    """The same however a file's folder is spelled. A link to the file is a place of its own."""
    return real_path(path.parent) / path.name


def real_files(paths: Iterable[Path]) -> dict[str, Path]:
    """The paths by the files that they lead to, as text that is the same however they are spelled.

    Each folder is resolved once, which matters among 100,000 files.
    """
    real_folder = cache(os.path.realpath)
    return {
        _place(real_path(path) if os.path.islink(path) else path, real_folder): path  # noqa: PTH114
        for path in paths
    }


def path_order(path: Path | str) -> list[str]:
    """Sorts as Paths do, several times as fast."""
    return os.path.normcase(path).split(os.sep)  # noqa: PTH206


def find_sources(
    paths: Iterable[Path], *, exclude: Iterable[Path] = (), suffixes: frozenset[str] = SUFFIXES
) -> list[Source]:
    """Each file once, in the order of `paths` and then by name. The list may be empty.

    A named file is listed whatever its type, and so is a folder that cannot be searched: reading
    them fails with the cause. A search does not enter the folders in `exclude`.

    A zip archive counts as a folder of its name, and its members' paths lead into the cache. It is
    listed itself only if it cannot all be unpacked. A search leaves out the layers of a USD asset.
    """

    def wanted(file: Path) -> bool:
        return file.suffix.lower() in suffixes or file.suffix.lower() == ".zip"

    visited = {real_path(folder) for folder in exclude}
    real_folder = cache(os.path.realpath)
    sources: dict[str, Source] = {}
    given = {archives.usable_path(path): stable_path(path) for path in map(Path, paths)}
    folders = {path: real_path(path) for path in given if _is_folder(path)}
    for path, named in given.items():
        _require(path)
        depth = len(path.parts)
        files: Iterable[Path] = [path]
        if path in folders:
            files = _search(path, visited, wanted)
        gather = (folders.get(path) or Path(real_folder(path.parent)), *folders.values())
        if named != path:  # part of an archive, whose other members all came with it
            archive = next(filter(archives.is_archive, named.parents), path.parent)
            gather = (archives.usable_folder(archive), *gather[1:])
        for found in sorted(files, key=path_order):
            relative = Path(*found.parts[depth:] or [path.name])
            member = None if named == path else named.joinpath(*found.parts[depth:])
            source = Source(found, relative, gather, member)
            for each in _members(source, wanted) if archives.is_archive(found) else [source]:
                sources.setdefault(_place(each.path, real_folder), each)
    layers = layers_of_others(source.path for source in sources.values()).difference(given)
    return [each for each in sources.values() if each.path not in layers]


def _members(archive: Source, wanted: Callable[[Path], bool]) -> list[Source]:
    try:
        if not any(map(wanted, archives.member_names(archive.path))):  # spares unpacking it
            return []
        folder, problems = archives.unpacked(archive.path)
    except (Refusal, OSError):
        return [archive]
    name = archive.path.stem.rstrip(". ")
    if not name or os.path.lexists(archive.path.with_name(name)):  # it was unpacked beside itself
        name += "-zip"
    below, gather = archive.relative.with_name(name), (folder, *archive.gather[1:])
    names = sorted((f.relative_to(folder) for f in _search(folder, set(), wanted)), key=path_order)
    found = [Source(folder / each, below / each, gather, archive.path / each) for each in names]
    return [*found, archive] if problems else found


def unread_files(paths: Iterable[Path]) -> dict[Path, str]:
    """The 3D files that a search of `paths` passes over, each with the reason."""
    visited: set[Path] = set()
    paths = list(map(Path, paths))

    def wanted(file: Path) -> bool:
        return bool(why_unread(file.name)) or archives.is_archive(file)

    found = [file for each in filter(_is_folder, paths) for file in _search(each, visited, wanted)]
    for archive in list(filter(archives.is_archive, [*paths, *found])):
        with suppress(Refusal, OSError):  # it is a source then, and fails with its cause
            found += [archive / name for name in archives.member_names(archive)]
    # One that is named is tried, and fails with its cause. So does a folder that is closed to us.
    files = sorted(set(found).difference(paths), key=path_order)
    return {file: why for file in files if (why := why_unread(file.name)) and not _is_folder(file)}


def name_unread(files: Collection[Path]) -> str:
    """One sentence, with the count and the first few names."""
    names = ", ".join(file.name for file in islice(files, _MOST_NAMED))
    more = f" and {len(files) - _MOST_NAMED:,} more" * (len(files) > _MOST_NAMED)
    return f"Skipped {len(files):,} in formats that are not read: {names}{more}."


def gather_folders(folders: Iterable[Path]) -> tuple[Path, ...]:
    """The folders of `--gather`, with their links resolved."""
    folders = list(folders)
    for folder in folders:
        if not _is_folder(folder):
            raise UsageError(f"{folder}: there is no such folder to gather from")
    return tuple(map(real_path, folders))


def require_sources(paths: Iterable[Path], *, exclude: Iterable[Path] = ()) -> list[Source]:
    """As find_sources, but finding nothing is an error."""
    paths = list(paths)
    sources = find_sources(paths, exclude=exclude)
    if not sources:
        unread = unread_files(paths)
        raise UsageError(
            f"no shapes found in {', '.join(map(str, paths))}; "
            f"the files that can be read are {' '.join(sorted(SUFFIXES))}"
            + (f". {name_unread(unread)}" if unread else "")
        )
    return sources


def _require(path: Path) -> None:
    try:
        path.lstat()
    except PermissionError:
        pass  # it may well be there, and fails alone with that cause
    except (OSError, ValueError):
        raise UsageError(f"{path}: there is no such file or folder") from None


def _place(path: Path, real_folder: Callable[[str], str]) -> str:
    """`file_place`, as text."""
    folder, name = os.path.split(path)
    return os.path.normcase(os.path.join(real_folder(folder), name))  # noqa: PTH118


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises where access is denied)


def _search(root: Path, visited: set[Path], wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """Linked folders come last, so a folder that is reached both ways keeps its own name."""
    real_root = real_path(root)
    visited.discard(real_root)
    folders, links = [root], list[Path]()
    while folders or links:
        folder = (folders or links).pop()
        real = real_path(folder)
        if real in visited or real in real_root.parents:
            continue
        visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name, reverse=True)
        except OSError:
            yield folder
            continue
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(path)
            elif entry.is_symlink() and _is_folder(path):
                links.append(path)
            elif wanted(path) and (entry.is_symlink() or entry.is_file()):
                yield path
