"""How large each shape truly is: the unit of its file's numbers, which the user may correct."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from qae_studio.session.state import SessionState


def unit_of(session: SessionState, path: Path) -> float | None:
    """Metres in one of the file's numbers: as the user says, else as the file does, else None."""
    loaded = session.shapes.get(path)
    return session.document.rows[path].unit or (loaded.unit if loaded else None)


def set_unit(session: SessionState, paths: Sequence[Path], unit: float | None) -> None:
    """One step of the history. None leaves it to the files again."""
    set_units(session, dict.fromkeys(paths, unit))


def set_units(session: SessionState, units: Mapping[Path, float | None]) -> None:
    rows = session.document.rows
    changed = [
        replace(rows[path], unit=unit)
        for path, unit in units.items()
        if path in rows and rows[path].unit != unit
    ]
    if changed:
        session.commit("Change unit", session.document.with_rows(changed))
