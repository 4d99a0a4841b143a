"""Corrections to many shapes at once: turning a group, teaching, and keeping both in a model."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.bundled import TRAINED
from qae_studio.errors import FileError
from qae_studio.geometry.shape import Shape
from qae_studio.session.document import Row
from qae_studio.session.encoding import Encoding
from qae_studio.session.review import doubtful_rows
from qae_studio.session.session import Session

if TYPE_CHECKING:
    from torch import Tensor

    from qae_studio.learning.model import Model

_MEAN_LEVEL = 0.3


@dataclass(frozen=True, eq=False)
class FrameGroup:
    """Shapes of one category that landed in the same frame."""

    category: str
    members: tuple[Path, ...]
    mean: Shape
    onto_main: np.ndarray


def grouping_key(session: Session) -> list[tuple[Path, Encoding | None, str | None]]:
    return [
        (row.path, session.encodings.get(row.path), row.category) for row in session.ready_rows()
    ]


def find_frame_groups(shapes: list[tuple[Path, Encoding, str | None]]) -> list[FrameGroup]:
    """For a job, once every shape of the `grouping_key` has its encoding."""
    from scipy.ndimage import gaussian_filter

    from qae_studio.geometry.smoothing import smooth_surface
    from qae_studio.inference.groups import find_groups

    grids, categories = [each[1].grid for each in shapes], [each[2] for each in shapes]
    return [
        FrameGroup(
            group.category,
            tuple(shapes[index][0] for index in group.members),
            smooth_surface(gaussian_filter(group.mean, 0.5), _MEAN_LEVEL),
            group.onto_main,
        )
        for group in find_groups(grids, categories)
    ]


def turn_group(session: Session, group: FrameGroup, onto: FrameGroup) -> None:
    step = onto.onto_main.T @ group.onto_main
    rows = session.document.rows
    free = [rows[path] for path in group.members if not rows[path].locked]
    if not free:
        session.notify("Every shape of that group is locked.")
        return
    turned = [
        replace(
            row,
            rotation=step @ session.rotation(row.path) + 0.0,
            review="turned" if row.checked else "grouped",
            example=True,
        )
        for row in free
    ]
    references = [replace(rows[path], example=True) for path in onto.members]
    session.commit("Turn group", session.document.with_rows(turned + references))
    locked = len(group.members) - len(free)
    session.notify(f"Turned {len(free)} of the group" + (f"; {locked} locked." if locked else "."))


def examples(session: Session) -> list[Row]:
    """The shapes that are known to stand right: locked, or part of a group correction."""
    return [row for row in session.ready_rows() if row.locked or row.example]


def teachable(session: Session) -> list[Row]:
    return [row for row in doubtful_rows(session) if not row.decided]


def teach_the_rest(session: Session) -> None:
    """Poses again the doubtful shapes that resemble an example. The model itself is not changed."""
    taught_model = _teacher(session)
    pupils = [
        (row, session.shapes[row.path].declared, session.posing.pose_with(row))
        for row in teachable(session)
    ]

    def work() -> Generator[None, None, list[tuple[Row, Row]]]:
        from qae_studio.inference.teach import portrait_of, resembles

        model, portraits = yield from taught_model()
        results = []
        for row, declared, pose_with in pupils:
            pose, survey = pose_with(model), session.surveys.survey(row.path, model.resolution)
            if resembles(portraits, portrait_of(survey, pose.rotation, model.resolution)):
                results.append((row, row.taught(pose, declared)))
            yield None
        return results

    def apply(results: list[tuple[Row, Row]]) -> None:
        now = {row.path: row for row in teachable(session)}
        rows = [
            new
            for old, new in results
            if old.path in now and now[old.path].category == old.category
        ]
        if rows:
            session.commit("Teach", session.document.with_rows(rows))
            sure = sum(row.sure for row in rows)
            session.notify(f"Posed {len(rows)} doubtful again, and {sure} of them are now sure.")
        else:
            session.notify("No doubtful shape resembles the examples, so none was changed.")

    session.jobs.submit("teach", work, on_done=apply)


def save_in_model(session: Session, path: Path) -> None:
    """Writes the current model with the examples as its lessons, and goes on with that model."""
    taught_model = _teacher(session)

    def work() -> Generator[None, None, None]:
        from qae_studio.files.model_file import save_model

        if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(TRAINED)):
            raise FileError(path, "is among the shipped models; choose another folder")
        model, _ = yield from taught_model()
        save_model(model, path)

    def saved(_: None) -> None:
        session.use_model(path)
        session.notify(f"Saved the corrections in {path.name}, which is now the model in use.")

    session.jobs.submit("teach", work, on_done=saved)


def _teacher(session: Session) -> Callable[[], Generator[None, None, tuple[Model, list[Tensor]]]]:
    """Takes the examples as they are now. A job's generator gives the model and their portraits."""
    model = session.model
    assert model is not None
    lessons = [(row, session.rotation(row.path)) for row in examples(session)]

    def taught_model() -> Generator[None, None, tuple[Model, list[Tensor]]]:
        from qae_studio.inference.teach import portrait_of, teach

        portraits = []
        for row, rotation in lessons:
            survey = session.surveys.survey(row.path, model.resolution)
            portraits.append(portrait_of(survey, rotation, model.resolution))
            yield None
        return teach(model, portraits, [row.category for row, _ in lessons]), portraits

    return taught_model
