"""What a drop of files and folders adds to the document."""

from dataclasses import dataclass, replace
from pathlib import Path

from qae_studio.files.places import stable_path
from qae_studio.files.seal import Seal
from qae_studio.modalities import find_inputs, modality_of
from qae_studio.session.document import Document, Row


@dataclass(frozen=True)
class Additions:
    rows: list[Row]
    changed: set[Path]  # since they were read
    remarks: list[str]  # on the files that are not among the rows
    is_whole: bool  # no 3D file was passed over for its format


def find(paths: list[Path], seals: dict[Path, Seal | None]) -> Additions:
    """Only images, or none: among meshes, an image is a texture. `seals` are of what was read."""
    from qae_studio.files import discover
    from qae_studio.workflows.align.earlier_copies import name_copies, without_copies

    sources, copies = without_copies(find_inputs(paths), paths)
    modality = modality_of(source.path for source in sources)
    rows = [
        Row(discover.file_place(source.path), source.relative, gather=source.gather)
        for source in sources
        if modality_of([source.path]) is modality
    ]
    changed = {r.path for r in rows if (seal := seals.get(r.path)) and not seal.holds(r.path)}
    remarks = [name_copies(folder, count) for folder, count in copies.items()]
    if unread := discover.unread_files(paths):
        remarks.insert(0, discover.name_unread(unread))
    return Additions(rows, changed, remarks, is_whole=not unread)


def with_new_archives(document: Document, found: list[Row]) -> Document | None:
    """Where an archive was replaced, its rows go over to the new members. None if none was."""
    members = {name: row for row in found if (name := stable_path(row.path)) != row.path}
    newer = {
        path: row
        for path in (*document.rows, *document.images)
        if (row := members.get(stable_path(path))) and row.path != path
    }
    if not newer:
        return None

    def renewed(row: Row) -> Row:
        new = newer.get(row.path)
        return replace(row, path=new.path, gather=new.gather) if new else row

    landmarks = document.landmarks.relinked(lambda p: newer[p].path if p in newer else p)
    emptied = replace(document, rows={}, images={}, landmarks=landmarks)
    rows, images = (map(renewed, each.values()) for each in (document.rows, document.images))
    return emptied.with_rows(rows).with_images(images)


def is_missing(path: Path) -> bool:
    """Not if a folder on the way to it is only closed to us."""
    try:
        path.lstat()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False
