"""The user's edits to poses. Each is one step of the history, and none moves a locked shape."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qae_studio.geometry.frames import Stated
from qae_studio.geometry.pose import Candidate, Rule, review_rank
from qae_studio.session.document import Row
from qae_studio.session.session import Session


def doubt_order(session: Session) -> list[Path]:
    """Most worth a look first. It goes by the model alone, so a shape keeps its place."""

    def rank(row: Row) -> tuple[int, int, float]:
        if row.path in session.errors:
            return 1, 0, 0
        if row.pending:
            return 3, 0, 0
        up = row.confidence if row.up_confidence is None else row.up_confidence
        return 2 * row.sure, *review_rank(not row.sure, row.moved, up, row.confidence)

    return [row.path for row in sorted(session.document.rows.values(), key=rank)]


def doubtful_rows(session: Session) -> list[Row]:
    return [row for row in session.ready_rows() if row.doubtful]


def quarter_turn(axis: int, direction: int) -> np.ndarray:
    """Anticlockwise for direction 1, seen from the tip of the axis."""
    unit = np.eye(3)[axis]
    return np.outer(unit, unit) + direction * np.cross(unit, np.eye(3)).T


def turn(session: Session, paths: Sequence[Path], axis: int, direction: int) -> None:
    """About an axis of the copy's frame, which is the frame that the view's axes show."""
    step = quarter_turn(axis, direction)

    def turned(row: Row) -> Row:
        frame = session.frame(row.path).matrix
        return row.turned_to(frame.T @ step @ frame @ session.rotation(row.path))

    move(session, "Quarter turn", paths, turned)


def take_pose(session: Session, path: Path, rotation: np.ndarray) -> None:
    move(session, "Take pose", [path], lambda row: row.turned_to(rotation))


def stands_in(session: Session, path: Path, candidate: Candidate) -> bool:
    return bool(np.abs(candidate.rotation - session.rotation(path)).max() < 0.01)


def choices(session: Session, path: Path) -> list[Candidate]:
    """The candidates that are worth telling apart: with no front, one for each way up."""
    row = session.document.rows[path]
    if not row.is_frontless:
        return list(row.candidates or ())
    by_up: dict[tuple[float, ...], Candidate] = {}
    for each in row.candidates or ():
        up = tuple(each.rotation[1].round(3))
        if up not in by_up or stands_in(session, path, each):
            by_up[up] = each
    return list(by_up.values())


def next_candidate(session: Session, path: Path, step: int = 1) -> None:
    if path in session.shapes and (candidates := choices(session, path)):
        ranks = [rank for rank, each in enumerate(candidates) if stands_in(session, path, each)]
        chosen = candidates[(ranks[0] + step) % len(candidates) if ranks else 0]
        take_pose(session, path, chosen.rotation)


def leave_as_it_was(session: Session, paths: Sequence[Path]) -> None:
    def unturned(row: Row) -> Row:
        return row.turned_to(session.as_it_was(row.path))

    move(session, "Leave as it was", paths, unturned)


def reset(session: Session, paths: Sequence[Path]) -> None:
    def asked_again(row: Row) -> Row:
        return replace(row, review="open", pending=True, example=False)

    move(session, "Reset pose", paths, asked_again)


def accept(session: Session, paths: Sequence[Path]) -> None:
    def accepted(row: Row) -> Row:
        unchanged = row.review == "accepted" or (row.pending and row.rotation is None)
        return row if unchanged else replace(row, review="accepted")

    _edit(session, "Accept", paths, accepted)


def set_locked(session: Session, paths: Sequence[Path], locked: bool) -> None:
    def changed(row: Row) -> Row:
        if row.locked == locked:
            return row
        return replace(row, locked=locked, held=True, rotation=session.rotation(row.path))

    _edit(session, "Lock" if locked else "Unlock", paths, changed)


def set_category(session: Session, paths: Sequence[Path], category: str | None) -> None:
    """None leaves it to the model. A category that the model knows poses the shape afresh."""
    known = category is None or bool(session.model and category in session.model.categories)

    def changed(row: Row) -> Row:
        row = replace(row, category=category, category_chosen=category is not None)
        if not known:
            return row
        return replace(row, pending=True, review=row.review if row.locked else "open")

    _edit(session, "Change category", paths, changed)


def set_source_stands(session: Session, paths: Sequence[Path], stated: Stated) -> None:
    """As `--source-up` and `--source-front`. With neither, it is left to the model again."""
    _ask_again(session, "Source stands", paths, stated, alone=False)


def refuse_convention(session: Session, paths: Sequence[Path]) -> None:
    """Each is posed as if it were the only file in its folder."""
    _ask_again(session, "Refuse convention", paths, Stated(), alone=True)


def _ask_again(
    session: Session, label: str, paths: Sequence[Path], stated: Stated, alone: bool
) -> None:
    """A file that is still unread is told too: it is one of the folder that the user means."""
    document = session.document
    rows = [document.rows[path] for path in paths if path in document.rows]
    rows = [row for row in rows if (row.stated, row.alone) != (stated, alone)]
    if not rows:
        return
    told = (replace(row, stated=stated, alone=alone, pending=True) for row in rows)
    session.commit(label, document.with_rows(told))
    if kept := sum(row.decided for row in rows):
        session.notify(f"Your own poses stay as they are: {kept:,} here. R asks for one again.")


def set_rule(session: Session, rule: Rule) -> None:
    if rule != session.document.rule:
        session.commit("Change rule", replace(session.document.to_pose_again(), rule=rule))


def remove(session: Session, paths: Sequence[Path]) -> None:
    if paths:
        session.commit("Remove", session.document.without(paths))


def unlocked(session: Session, paths: Sequence[Path]) -> list[Path]:
    """The user is told of any others."""
    free = [path for path in paths if not session.document.rows[path].locked]
    if len(free) < len(paths):
        session.notify("Locked shapes stay as they are. Unlock a shape to move it.")
    return free


def move(session: Session, label: str, paths: Sequence[Path], edit: Callable[[Row], Row]) -> None:
    _edit(session, label, unlocked(session, paths), edit)


def _edit(session: Session, label: str, paths: Sequence[Path], edit: Callable[[Row], Row]) -> None:
    rows = [session.document.rows[path] for path in paths if path in session.shapes]
    if changed := [new for row in rows if (new := edit(row)) is not row]:
        session.commit(label, session.document.with_rows(changed))
