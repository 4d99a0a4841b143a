"""Finds the chairs, cars and airplanes in folders of ShapeNet and ModelNet, and their splits."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from qae_studio.errors import FileError, UsageError
from qae_studio.files.discover import find_sources, real_path
from qae_studio.geometry.frames import Frame

SHARES = {"train": 0.8, "val": 0.15, "test": 0.05}
SHAPENET, MODELNET, OWN = "ShapeNet", "ModelNet", "own shapes"

_SYNSETS = {"03001627": "chair", "02958343": "car", "02691156": "airplane"}
_NAMES = {"chair": "chair", "car": "car", "airplane": "airplane", "plane": "airplane"}
_SPLITS = {**{split: split for split in SHARES}, "valid": "val", "validation": "val"}
_DEEPEST = 3  # an archive often unpacks to a folder inside one of the same name
_GRID = ".binvox"


@dataclass(frozen=True)
class Found:
    """One category of one data set."""

    category: str
    source: str
    splits: dict[str, dict[str, Path]]  # each file under its shape's name
    frame: Frame | None = None  # in which the shapes stand, where the files do not say
    remarks: tuple[str, ...] = ()

    @property
    def is_grids(self) -> bool:
        return all(path.suffix.lower() == _GRID for path in self.splits["train"].values())


def chance(purpose: str, name: str) -> float:
    """From 0 to 1, the same on every machine and whichever other shapes there are."""
    digest = hashlib.sha256(f"{purpose} {name}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6], "big") / 2**48


def find_sets(folders: Sequence[Path]) -> list[Found]:
    sets = []
    for folder in folders:
        if not folder.is_dir():
            raise UsageError(f"{folder}: there is no such folder")
        within = [_read_layout(each) for each in _category_folders(folder.absolute(), _DEEPEST)]
        if not (filled := [found for found in within if any(found.splits.values())]):
            raise UsageError(
                f"{folder}: found no shapes in a folder named chair, car or airplane, or "
                f"{', '.join(_SYNSETS)}; name such a folder, or the ShapeNet or ModelNet around it"
            )
        sets += filled
    return sets


def choose(sets: Sequence[Found], category: str, meshes_only: bool) -> Found | None:
    """ShapeNet for chairs in 3D and ModelNet for the rest, or else whichever there is."""
    first = SHAPENET if category == "chair" and not meshes_only else MODELNET
    usable = [s for s in sets if s.category == category and not (meshes_only and s.is_grids)]
    return min(usable, key=lambda found: found.source != first, default=None)


def _category_of(folder: Path) -> str | None:
    return _SYNSETS.get(folder.name) or _NAMES.get(folder.name.lower().removesuffix("s"))


def _source_named(folder: Path) -> str | None:
    return next((s for s in (SHAPENET, MODELNET) if s.lower() in folder.name.lower()), None)


def _subfolders(folder: Path) -> list[Path]:
    try:
        return sorted(each for each in folder.iterdir() if each.is_dir())
    except OSError as error:
        raise FileError(folder, f"cannot be searched: {error.strerror or error}") from error


def _category_folders(folder: Path, depth: int) -> Iterator[Path]:
    """Only a folder that is named after a data set is entered: others may hold other chairs."""
    if _category_of(folder):
        yield folder
    elif depth:
        for each in _subfolders(folder):
            if _category_of(each) or _source_named(each):
                yield from _category_folders(each, depth - 1)


def _read_layout(folder: Path) -> Found:
    given = {_SPLITS[s.name.lower()]: s for s in _subfolders(folder) if s.name.lower() in _SPLITS}
    listed = {split: _models(each) for split, each in (given or {"train": folder}).items()}
    files = [path for models in listed.values() for path in models.values()]
    named = next(filter(None, map(_source_named, real_path(folder).parents[:2])), None)
    all_off = all(path.suffix.lower() == ".off" for path in files)
    source = SHAPENET if folder.name in _SYNSETS else named or (MODELNET if all_off else OWN)

    frame, remarks = None, []
    stems = {path.name.split(".")[0] for path in files}
    if source == MODELNET and "val" not in given:
        frame = Frame.with_up("+Z")
        remarks.append(
            "taken as a stock ModelNet, +Z up. ModelNet40 is not aligned in yaw: with it, Table 2 "
            "counts rightly aligned shapes as errors, and the depth maps show different sides"
        )
    elif source == SHAPENET and stems == {"model_normalized"}:
        frame = Frame("+Y", "-Z")
        remarks.append("taken as ShapeNetCore v2, +Y up and front -Z")
    elif source == SHAPENET and stems == {"model"}:
        frame = Frame("+Y", "+X")
        remarks.append("taken as ShapeNetCore v1, +Y up and front +X")
    if made := [split for split in SHARES if split not in listed]:
        remarks.append(f"{' and '.join(made)} chosen by a hash of the name")
    category = _category_of(folder)
    assert category
    return Found(category, source, _completed(listed), frame, tuple(remarks))


def _models(folder: Path) -> dict[str, Path]:
    """A file is a model. So is a folder, whose several files are versions of it."""
    models, folders = {}, defaultdict(list)
    for source in find_sources([folder]):
        first, *rest = source.relative.parts or (folder.name,)
        if rest:
            folders[first].append(Path(*rest))
        else:
            models[first] = source.path
    counts = Counter(file for files in folders.values() for file in files)
    # Versions differ in their axes, so a folder without the usual one must not give another.
    usual = [file for file, count in counts.items() if 2 * count > len(folders)]
    for name, files in folders.items():
        models[name] = folder / name / min(usual or files, key=_preference)
    return models


def _preference(file: Path) -> tuple[bool, bool, Path]:
    return file.suffix.lower() == _GRID, "surface" in file.name, file


def _completed(listed: dict[str, dict[str, Path]]) -> dict[str, dict[str, Path]]:
    """The missing splits are taken out of train. Each is shuffled, so any first few are fair."""
    splits = {split: dict(listed.get(split, {})) for split in SHARES}
    missing = [split for split in ("val", "test") if split not in listed]
    whole = SHARES["train"] + sum(SHARES[split] for split in missing)
    for name in listed.get("train", {}):
        place = chance("split", name) * whole
        for split in missing:
            if 0 <= place < SHARES[split]:
                splits[split][name] = splits["train"].pop(name)
            place -= SHARES[split]
    return {
        split: {name: files[name] for name in sorted(files, key=lambda n: chance("order", n))}
        for split, files in splits.items()
    }
