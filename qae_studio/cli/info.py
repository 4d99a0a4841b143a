"""The `info` command."""

import json
from typing import Annotated, Any

import typer

from qae_studio.cli.common import Paths, progress_bar, warn_of_unread
from qae_studio.cli.output import say


def info(
    paths: Paths,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list for scripts.")] = False,
) -> None:
    """Measure shapes: triangles, area, extents and declared up axis, in each file's own units."""
    from qae_studio.files.discover import require_sources
    from qae_studio.workflows.info import describe

    sources = require_sources(paths)
    warn_of_unread(paths)
    with progress_bar() as progress:
        entries = list(progress.track(describe(sources), len(sources), description="Reading"))
    if as_json:
        print("[" + ",\n ".join(map(json.dumps, entries)) + "]")
    else:
        say(f"{'triangles':>10}  {'area':>10}  {'extents':^30}  up  source")
        for entry in entries:
            say(_line(entry))
    if any("error" in entry for entry in entries):
        raise typer.Exit(1)


def _line(entry: dict[str, Any]) -> str:
    if "error" in entry:
        return f"{'failed':>10}  {'':46}  {entry['source']}: {entry['error']}"
    area = "-" if entry["area"] is None else f"{entry['area']:.5g}"
    extents = " x ".join(f"{side:.4g}" for side in entry["extents"])
    up = entry["declared_up"] or "-"
    return f"{entry['triangles']:>10,}  {area:>10}  {extents:^30}  {up:2}  {entry['source']}"
