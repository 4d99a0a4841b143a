"""A table of points on several shapes: which rows are whose, and where each point is anchored."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from qae_studio.errors import FileError
from qae_studio.files.landmarks import Landmark
from qae_studio.workflows.match.points import MOST_POINTS, is_called, shape_labels


def rows_by_shape(
    file: Path, rows: Sequence[Landmark], shapes: Iterable[Path], source: Path
) -> tuple[dict[Path, list[Landmark]], list[str]]:
    """The source's come first, with those that name no shape; and the names that are not here."""
    labels, by_name = shape_labels(shapes), dict[str | None, list[Landmark]]()
    for row in rows:
        by_name.setdefault(row.shape, []).append(row)
    by_path, absent = {source: list[Landmark]()}, []
    for name, own in by_name.items():
        paths = (
            [p for p, label in labels.items() if is_called(p, label, name)] if name else [source]
        )
        if len(paths) > 1:
            choices = " or ".join(labels[path] for path in paths)
            raise FileError(file, f"the shape {name!r} could be {choices}; write one of those")
        if paths:
            by_path.setdefault(paths[0], []).extend(own)
        else:
            absent.append(str(name))
    return {path: own for path, own in by_path.items() if own}, absent


def homes_of(
    file: Path, rows: Sequence[Landmark], on: Mapping[Path, Collection[str]], absent: Sequence[str]
) -> dict[str, Path]:
    """For each point, in the file's order, the first shape that has it."""
    homes = {name: path for path in reversed(list(on)) for name in on[path]}
    if not homes:
        raise FileError(file, f"none of its shapes, such as {absent[0]!r}, is here")
    if len(homes) > MOST_POINTS:
        raise FileError(file, f"has more than {MOST_POINTS:,} points")
    return {row.name: homes[row.name] for row in rows if row.name in homes}
