"""The `align` and `apply` commands."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qae_studio.cli.common import (
    CategoryName,
    Device,
    Paths,
    PoseRule,
    progress_bar,
    unread_lines,
)
from qae_studio.cli.output import counted, say
from qae_studio.files.conventions import Program
from qae_studio.files.copy_options import NO_UNIT
from qae_studio.files.manifest import MANIFEST_NAME, ManifestRow
from qae_studio.geometry.frames import Origin
from qae_studio.runtime.importing import import_for_good

if TYPE_CHECKING:
    from qae_studio.inference.orient.conventions import Convention
    from qae_studio.workflows.align.batch import Listener

Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace copies that exist. Sources are never replaced.")
]
Sheet = Annotated[
    bool, typer.Option("--sheet", help="Also draw contact-sheet.png: each shape, before and after.")
]
Gather = Annotated[
    list[Path] | None,
    typer.Option(metavar="DIR", help="Also copy textures and the like from here. May be repeated."),
]
_MOST_FOLDERS = 10
_MOST_ALIKE = 10  # notes in the same words, past which one line counts them


def align(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the copies.")],
    category: CategoryName = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A model of your own, or without-modelnet for commercial work."
        ),
    ] = None,
    preset: Annotated[
        Program | None,
        typer.Option(help="The up and front of the program that the copies are for."),
    ] = None,
    up: Annotated[
        str | None,
        typer.Option(
            metavar="AXIS", help="The copies' up, such as +Z. By default, each file's own."
        ),
    ] = None,
    front: Annotated[
        str | None,
        typer.Option(
            metavar="AXIS",
            help="The copies' front. By default each file's own, else +Z, or -Y with +Z up.",
        ),
    ] = None,
    source_up: Annotated[
        str | None,
        typer.Option(metavar="AXIS", help="The way up that the files have, if you know it."),
    ] = None,
    source_front: Annotated[
        str | None,
        typer.Option(metavar="AXIS", help="The way that they face, if you know it."),
    ] = None,
    origin: Annotated[
        Origin,
        typer.Option(help="Keep it, or put it at the centre or on the floor."),
    ] = "keep",
    source_units: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="The unit of files that declare none, such as OBJ."),
    ] = None,
    units: Annotated[
        str | None,
        typer.Option(metavar="UNIT", help="Convert the copies to mm, cm, m, in or ft."),
    ] = None,
    bake: Annotated[
        bool, typer.Option("--bake", help="Put the turn into the vertices, and add no node.")
    ] = False,
    convert: Annotated[
        str | None, typer.Option(metavar="glb", help="Write every copy in this format.")
    ] = None,
    thumbnails: Annotated[
        bool, typer.Option("--thumbnails", help="Also draw each copy, in the folder thumbnails.")
    ] = False,
    rule: PoseRule = "scores",
    gather: Gather = None,
    overwrite: Overwrite = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Write only alignment.json, to check and then apply.")
    ] = False,
    sheet: Sheet = False,
    device: Device = "auto",
) -> None:
    """Write upright copies of meshes or depth maps, each in its own format, and alignment.json."""
    from qae_studio.modalities import modality_of
    from qae_studio.runtime.distributed import joined
    from qae_studio.workflows.align import batch as task
    from qae_studio.workflows.align.earlier_copies import name_copies

    options = task.AlignOptions.parse(
        category=category,
        preset=preset,
        up=up,
        front=front,
        source_up=source_up,
        source_front=source_front,
        origin=origin,
        rule=rule,
        source_units=source_units,
        units=units,
        bake=bake,
        convert=convert,
        thumbnails=thumbnails,
    )
    skipped: list[str] = []
    sources = task.find_batch(
        paths,
        out,
        dry_run=dry_run,
        gather=gather or (),
        on_copies=lambda folder, count: skipped.append(name_copies(folder, count)),
    )
    task.start_readers(sources)
    import_for_good("torch")  # slow, so a wrong call is refused first

    from qae_studio.inference.models import open_model

    modality = modality_of(source.path for source in sources)
    with joined(device) as (processes, where):
        opened = open_model(model, where.type, modality.representation)

        def rows(listener: task.Listener) -> Generator[ManifestRow, None, None]:
            how = {"overwrite": overwrite, "dry_run": dry_run}
            return task.align(
                opened, sources, out, options, processes=processes, listener=listener, **how
            )

        if not processes.leads:
            next(rows(task.Listener()), None)  # does this rank's share, and has no rows to report
            return
        skipped = unread_lines(paths) + skipped
        status = _run(rows, len(sources), out, sheet=sheet, dry_run=dry_run, skipped=skipped)
    raise typer.Exit(status)


def apply(
    manifest: Annotated[Path, typer.Argument(help="An alignment.json, or its folder.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for the copies. By default, the manifest's."),
    ] = None,
    gather: Gather = None,
    overwrite: Overwrite = False,
    sheet: Sheet = False,
) -> None:
    """Write the copies that a manifest describes: after a dry run, or a correction by hand."""
    from qae_studio.workflows.align.apply import apply_rows, find_manifest, rows_to_apply

    manifest = find_manifest(manifest)
    out = out or manifest.parent
    rows = rows_to_apply(manifest)
    batch = apply_rows(rows, out, overwrite=overwrite, gather=gather or ())
    raise typer.Exit(_run(lambda _: batch, len(rows), out, sheet=sheet))


def _run(
    start: Callable[["Listener"], Generator[ManifestRow, None, None]],
    total: int,
    out: Path,
    *,
    sheet: bool,
    dry_run: bool = False,
    skipped: Sequence[str] = (),
) -> int:
    """Returns the exit status."""
    from qae_studio.workflows.align.batch import Listener

    rows: list[ManifestRow] = []
    conventions: list[Convention] = []
    try:
        with progress_bar() as progress:
            looking = progress.add_task("Looking", total=total, visible=False)
            writing = progress.add_task("Aligning", total=total)
            looked = partial(progress.update, looking, advance=1, visible=True)
            with closing(start(Listener(looked, conventions.extend))) as batch:
                for row in batch:
                    rows.append(row)
                    progress.advance(writing)
    finally:
        _list_problems(rows)
    _tell_conventions(conventions)
    for line in skipped:
        say(line)
    counts = Counter(row.status for row in rows)
    tally = ", ".join(f"{counts[status]} {status}" for status in ("aligned", "unsure", "failed"))
    say(f"{counted(total, 'shape')}: {tally}")
    say(f"Manifest: {out / MANIFEST_NAME}")
    if sheet:
        _draw_sheets(rows, out)
    elif counts["unsure"]:
        say("To see each shape before and after, run this again with --sheet.")
    _offer_gathering(rows, dry_run)
    if any(row.error == NO_UNIT for row in rows):
        say("Say which unit the files that declare none are in, with --source-units.")
    if any(row.blocked for row in rows):
        remedy = "make the dry run in another folder" if dry_run else "add --overwrite"
        say(f"What was there is kept. For the new result, {remedy}.")
    if dry_run:
        say("This was a dry run. To write the copies, give the manifest to `qae-studio apply`.")
    return 1 if counts["failed"] else 0


def _list_problems(rows: list[ManifestRow]) -> None:
    notes = Counter(note for row in rows for note in row.notes)
    for row in rows:
        for note in row.notes:
            if notes[note] <= _MOST_ALIKE:
                say(f"note    {row.source}: {note}")
    for note, count in notes.items():
        if count > _MOST_ALIKE:
            say(f"note    each of {count} shapes, which the manifest names: {note}")
    doubts = defaultdict(list)
    for row in rows:
        if row.status == "unsure":
            doubts[row.message or "Check its pose."].append(row)
    for doubt, doubtful in doubts.items():
        say(
            f"For {'this one' if len(doubtful) == 1 else f'each of these {len(doubtful)}'}: {doubt}"
        )
        for row in doubtful:
            say(f"unsure  {row.source}")
    if any(_is_unknown_picture(row) for row in rows):
        say(
            "To align pictures of another kind, train a model on a folder of them: "
            "qae-studio train FOLDER --representation depth --out FILE"
        )
    for row in rows:
        if row.status == "failed":
            say(f"failed  {row.source}: {row.error}")


def _is_unknown_picture(row: ManifestRow) -> bool:
    from qae_studio.modalities import modality_of

    is_unknown = row.status == "unsure" and row.category is None
    return is_unknown and not modality_of([row.source_path]).is_solid


def _tell_conventions(conventions: list["Convention"]) -> None:
    """Those that turn a whole folder come first, since they are the ones to check."""
    ordered = sorted(conventions, key=lambda each: each.up in (None, each.declared_up))
    for convention in ordered[:_MOST_FOLDERS]:
        say(f"In {convention.folder}, {convention.words}.")
    if any(each.up not in (None, each.declared_up) for each in conventions):
        say("If that is wrong, say how the files stand with --source-up.")


def _offer_gathering(rows: list[ManifestRow], dry_run: bool) -> None:
    files = {file for row in rows for file in row.outside}
    folders = sorted({file.parent for file in files})
    if folders:
        options = "--gather DIR" if dry_run else "--overwrite and --gather DIR"
        say(
            f"Not copied: {counted(len(files), 'file')} outside the folders that you named. "
            f"To bring them along, add {options} for:"
        )
    for folder in folders[:_MOST_FOLDERS]:
        say(f"  {folder}")
    if len(folders) > _MOST_FOLDERS:
        say(f"  and {counted(len(folders) - _MOST_FOLDERS, 'more folder')}")


def _draw_sheets(rows: list[ManifestRow], out: Path) -> None:
    from qae_studio.workflows.align.contact_sheet import write_contact_sheets

    pages = []
    with progress_bar() as progress:
        task = progress.add_task("Drawing", total=len(rows))
        for page, shapes in write_contact_sheets(rows, out):
            pages.append(page)
            progress.advance(task, shapes)
    if pages:
        more = f", and {counted(len(pages) - 1, 'more page')}" if len(pages) > 1 else ""
        say(f"Contact sheet: {pages[0]}{more}")
