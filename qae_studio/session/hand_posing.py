"""Poses that the user sets by hand, at any angle. Each edit is one step, and respects locks."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import FileError
from qae_studio.geometry.cube import ROTATIONS, nearest_rotation
from qae_studio.geometry.pose import Candidate
from qae_studio.session import review
from qae_studio.session.document import Row, same_rotation
from qae_studio.session.folders import folder_of
from qae_studio.session.session import Session
from qae_studio.session.surveys import USUAL_RESOLUTION

if TYPE_CHECKING:
    from qae_studio.geometry.survey import Survey

LANE = "hand"
GRIDS = "A voxel grid takes only quarter turns."
_INERTIA = 3.0  # logits: among many shapes, one that is left askew is better than one made so
_HINTS = 4  # of each shape's candidates
_PROGRESS_EVERY = 20

_Work = Callable[["Survey", Path, np.ndarray], np.ndarray]  # from a shape and its pose, to another


def turn_by(session: Session, paths: Sequence[Path], turn: np.ndarray, label: str) -> None:
    """The same turn for each, as they stand on screen."""
    _pose(session, label, paths, lambda path: turn @ session.rotation(path))


def angles_of(session: Session, path: Path) -> np.ndarray:
    """The shape's turn from how it came: degrees about its copy's X, then Y, then Z."""
    frame = session.frame(path).matrix
    m = frame @ _turn_of(session, path) @ frame.T
    if (across := np.hypot(m[0, 0], m[1, 0])) > 1e-6:
        x, z = np.arctan2(m[2, 1], m[2, 2]), np.arctan2(m[1, 0], m[0, 0])
    else:  # X and Z are one axis
        x, z = np.arctan2(-m[1, 2], m[1, 1]), 0.0
    angles = np.degrees([x, np.arctan2(-m[2, 0], across), z])
    twin = 180 - (angles * (-1, 1, -1)) % 360  # the same turn: 0, 180, 0 for 180, 0, 180
    return min(angles, twin, key=lambda each: np.abs(each).sum().round(6)) + 0.0


def pose_at(session: Session, path: Path, angles: np.ndarray) -> np.ndarray:
    """The inverse of `angles_of`."""
    from scipy.spatial.transform import Rotation

    frame, turn = session.frame(path).matrix, Rotation.from_euler("xyz", angles, degrees=True)
    return frame.T @ turn.as_matrix() @ frame @ session.as_it_was(path)


def set_angles(session: Session, paths: Sequence[Path], angles: np.ndarray) -> None:
    _pose(session, "Set angles", paths, lambda path: pose_at(session, path, angles))


def in_folder_of(session: Session, path: Path) -> list[Path]:
    folder = folder_of(path)
    return [row.path for row in session.ready_rows() if folder_of(row.path) == folder]


def turn_alike(session: Session, model: Path, paths: Sequence[Path] | None = None) -> None:
    """Gives files that came as `model` did its turn from how it came: these, or else its folder.

    In a folder, poses that the user has checked stay, and so do strays that came askew.
    """
    rows, turn = session.document.rows, _turn_of(session, model)
    others = [path for path in paths or in_folder_of(session, model) if path != model]

    def came_alike(path: Path) -> bool:
        is_stray = _is_quarter_turn(turn) and not _is_quarter_turn(session.rotation(path))
        return not (rows[path].checked or is_stray)

    def followed(row: Row) -> Row:
        pose = _allowed(session, row.path, turn @ session.as_it_was(row.path))
        return replace(_unseen(row, pose), sure=True, message="")

    alike = others if paths else list(filter(came_alike, others))
    free = sum(path in session.shapes and not rows[path].locked for path in alike)
    review.move(session, "Turn alike", alike, followed)
    kept = f" {len(others) - free:,} stayed: locked, checked or askew." * (free < len(others))
    session.notify(f"Turned {free:,} as {model.name} is turned.{kept}")


def square_up(session: Session, paths: Sequence[Path]) -> None:
    """Each onto the nearest of its own axes. The poses come a moment later."""

    def prepare() -> _Work:
        from qae_studio.geometry.square import squared

        return lambda survey, _, pose: squared(survey, pose, _INERTIA * (len(paths) > 1))

    _work_out(session, "Square up", paths, prepare, "square")


def align_onto(session: Session, paths: Sequence[Path], target: Path) -> None:
    """Turns each to lie best on the target, as that now stands. The poses come a moment later."""
    if not session.holds(target):
        return
    rows, goal = session.document.rows, session.rotation(target)

    def prepare() -> _Work:
        from qae_studio.geometry.laying import Outline, laid_on

        other = Outline(session.surveys.survey(target, USUAL_RESOLUTION))
        return lambda survey, path, pose: laid_on(
            Outline(survey), pose, other, goal, _hints(rows[path], rows[target], goal)
        )

    others = [path for path in paths if path != target]
    _work_out(session, "Align to a shape", others, prepare, f"aligned to {target.name}")


def _hints(row: Row, target: Row, goal: np.ndarray) -> list[Candidate]:
    """If the model's poses for the two agree, so do these poses and `goal`."""
    return [
        Candidate(goal @ theirs.rotation.T @ own.rotation, own.probability * theirs.probability)
        for own in (row.candidates or ())[:_HINTS]
        for theirs in (target.candidates or ())[:_HINTS]
    ]


def _work_out(
    session: Session,
    label: str,
    paths: Sequence[Path],
    prepare: Callable[[], _Work],
    state: str,
) -> None:
    """In a job. A shape that is moved or locked meanwhile keeps that later word."""
    held = review.unlocked(session, [path for path in paths if session.holds(path)])
    starts = {path: session.rotation(path) for path in held}

    def work() -> Generator[int, None, dict[Path, np.ndarray | FileError]]:
        pose_of, poses = prepare(), dict[Path, np.ndarray | FileError]()
        with closing(session.surveys.each(held, USUAL_RESOLUTION)) as surveys:
            for path, survey in surveys:
                if isinstance(survey, FileError):
                    poses[path] = survey
                else:
                    poses[path] = pose_of(survey, path, starts[path])
                yield len(poses)
        return poses

    def tell(count: int) -> None:
        if count % _PROGRESS_EVERY == 0:
            session.notify(f"{label}: {count:,} of {len(held):,}… Esc stops it.")

    def apply(poses: dict[Path, np.ndarray | FileError]) -> None:
        untouched = {
            path: pose
            for path, pose in poses.items()
            if session.holds(path) and same_rotation(session.rotation(path), starts[path])
            if not session.document.rows[path].locked
        }
        moved = {
            path: pose
            for path, pose in untouched.items()
            if not (isinstance(pose, FileError) or same_rotation(pose, starts[path]))
        }
        _pose(session, label, list(moved), moved.__getitem__, is_seen=len(paths) == 1)
        if failure := next((each for each in poses.values() if isinstance(each, FileError)), None):
            session.notify(str(failure), "error")
        elif untouched:
            which = (
                f"{next(iter(moved)).name} is" if len(moved) == 1 else f"{len(moved):,} shapes are"
            )
            session.notify(f"{which} now {state}." if moved else f"Already {state}.")

    if held:
        changed = session.hand_work_changed.emit
        session.jobs.submit(LANE, work, on_item=tell, on_done=apply, on_finished=changed)
        changed()


def _pose(
    session: Session,
    label: str,
    paths: Sequence[Path],
    pose_of: Callable[[Path], np.ndarray],
    *,
    is_seen: bool = True,
) -> None:
    def posed(row: Row) -> Row:
        wanted = pose_of(row.path)
        pose = _allowed(session, row.path, wanted)
        if not same_rotation(pose, wanted):
            session.notify(GRIDS)
        if same_rotation(pose, session.rotation(row.path)):
            return row
        return row.turned_to(pose) if is_seen else _unseen(row, pose)

    review.move(session, label, paths, posed)


def _unseen(row: Row, pose: np.ndarray) -> Row:
    """No model may change the pose, but the user has not looked at this very shape."""
    return replace(row, rotation=pose + 0.0, review="turned" if row.checked else "grouped")


def _turn_of(session: Session, path: Path) -> np.ndarray:
    return session.rotation(path) @ session.as_it_was(path).T


def _is_quarter_turn(rotation: np.ndarray) -> bool:
    return same_rotation(rotation, ROTATIONS[nearest_rotation(rotation)])


def _allowed(session: Session, path: Path, pose: np.ndarray) -> np.ndarray:
    """A quarter turn is made exact, so that the copy's numbers are the source's own."""
    is_quarter = session.shapes[path].is_grid or _is_quarter_turn(pose)
    return ROTATIONS[nearest_rotation(pose)] if is_quarter else pose
