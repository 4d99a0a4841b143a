"""The Align workspace's actions: review by keyboard, teaching and export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from qae_studio.gui.actions import Actions
from qae_studio.gui.align.gallery import DUPLICATES, SIMILAR, Gallery
from qae_studio.gui.align.hand_commands import HandCommands
from qae_studio.gui.align.stage import VIEWS, Stage
from qae_studio.session import corrections, review
from qae_studio.session.document import Row
from qae_studio.session.session import Session

_Key = QKeySequence.StandardKey


class Commands(QObject):
    def __init__(
        self,
        workspace: QWidget,
        session: Session,
        gallery: Gallery,
        stage: Stage,
        export: Callable[[], object],
    ) -> None:
        super().__init__(workspace)
        self._workspace, self._session = workspace, session
        self._gallery, self._stage = gallery, stage
        self._actions = Actions(self)
        make = self._actions.add
        viewing = partial(make, when=self._is_active)
        judging = partial(make, when=self._chosen_rows)
        moving = partial(make, when=self._can_move)

        self.next_doubtful = make(
            "Go to the Next &Doubtful Shape",
            self._go_to_doubtful,
            "D",
            glyph="eye",
            when=lambda: self._is_active() and review.doubtful_rows(session),
        )
        self.accept = judging(
            "&Accept",
            self._accept,
            "Return",
            "Enter",
            "A",
            glyph="check",
            tip="Accept this pose, and go to the next doubtful shape",
        )
        self.lock = judging(
            lambda: "Un&lock" if self._are_all_locked() else "&Lock",
            self._toggle_lock,
            "L",
            glyph="lock-simple",
            tip="Nothing moves a locked shape, and it is an example to teach with",
        )
        self.next_candidate = moving("&Next Candidate", partial(self._candidate, 1), "N")
        self.previous_candidate = moving(
            "&Previous Candidate", partial(self._candidate, -1), "Shift+N"
        )
        self.turns = {
            (name, direction): moving(
                f"Quarter Turn about {name}{'' if direction > 0 else ', Back'}",
                self._editing(review.turn, axis, direction),
                name if direction > 0 else f"Shift+{name}",
                glyph="arrow-counter-clockwise" if direction > 0 else "arrow-clockwise",
            )
            for axis, name in enumerate("XYZ")
            for direction in (1, -1)
        }
        self.reset = moving("&Reset to the Model's Pose", self._editing(review.reset), "R")
        self.leave = moving("Leave as It &Was", self._editing(review.leave_as_it_was), "W")
        self.source_stands = judging(
            "&Source Stands…",
            lambda: stage.folders.ask_for(gallery.shapes.chosen()),
            "S",
            tip="Say which way is up and front in these files",
        )
        self.remove = make(  # not the standard keys: on Linux they include Ctrl+D, "duplicate"
            "Remo&ve from the Project", self._remove, "Del", "Backspace", when=self._chosen
        )
        similar = judging("Find Si&milar Shapes", partial(gallery.show_only, SIMILAR), "M")
        duplicates = viewing("Find Duplicates", partial(gallery.show_only, DUPLICATES), "Shift+M")
        self.select_all = viewing("Select &All", gallery.shapes.selectAll, _Key.SelectAll)
        self.teach = make(
            "&Teach from the Locked Shapes",
            self._teach,
            "T",
            glyph="graduation-cap",
            tip="Fix and lock a few shapes; this poses the doubtful ones again, following them",
            when=self._can_teach,
        )
        self.export = make(
            "&Export…",
            export,
            "Ctrl+E",
            glyph="export",
            tip="Write turned copies of the files",
            when=lambda: session.shelf.can_export(),
        )
        steps = [
            viewing("Next Shape", partial(self._step, 1), "J", "Right"),
            viewing("Previous Shape", partial(self._step, -1), "K", "Left"),
        ]
        self.view_menu: list[QAction] = [
            *(
                viewing(title, partial(stage.views.choose, key), str(number))
                for number, (key, (title, _)) in enumerate(VIEWS.items(), 1)
            ),
            viewing("&Before or After", stage.flip_moment, "B"),
            viewing("Reset the &Camera", self._reset_cameras, "C"),
        ]
        self.hand = HandCommands(
            self._actions, session, stage, self._chosen, self._is_active, self._can_move
        )
        stage.showroom.chosen = self._chosen
        for follow in (self.refresh, stage.showroom.refresh_soon):
            gallery.shapes.selectionModel().selectionChanged.connect(follow)
        candidates = [self.next_candidate, self.previous_candidate]
        poses = [*candidates, self.reset, self.leave, self.source_stands]
        judgements = [self.accept, self.lock, None, *poses, None, similar, duplicates]
        self.shape_menu = [*judgements, None, *self.hand.menu]
        self.review_menu = [self.next_doubtful, *steps, None, *judgements]
        self.pose_menu = [*self.hand.menu, None, *self.turns.values()]

    def refresh(self) -> None:
        self._actions.refresh()

    def _is_active(self) -> bool:
        """Single keys must do nothing while another workspace, or another shelf, is in front."""
        session = self._session
        return self._workspace.isVisible() and session.shelf is session and bool(session.rows)

    def _chosen(self) -> list[Path]:
        return self._gallery.shapes.chosen() if self._is_active() else []

    def _chosen_rows(self) -> list[Row]:
        return [self._session.rows[path] for path in self._chosen() if path in self._session.shapes]

    def _can_move(self) -> bool:
        return not all(row.locked for row in self._chosen_rows())

    def _are_all_locked(self) -> bool:
        return bool(self._chosen_rows()) and not self._can_move()

    def _can_teach(self) -> bool:
        session = self._session
        has_teacher = self._is_active() and session.model and corrections.examples(session)
        return bool(has_teacher and corrections.teachable(session))

    def _editing(self, edit: Callable[..., None], *arguments: object) -> Callable[[], None]:
        def apply() -> None:
            self._stage.moment.choose("after")
            edit(self._session, self._gallery.shapes.chosen(), *arguments)

        return apply

    def _candidate(self, step: int) -> None:
        if self._session.selected:
            self._stage.moment.choose("after")
            review.next_candidate(self._session, self._session.selected, step)

    def _accept(self) -> None:
        if self._gallery.search.hasFocus():  # Return ends a search; it approves nothing
            self._gallery.shapes.setFocus()
        else:
            self._editing(review.accept)()
            self._go_to_doubtful()

    def _toggle_lock(self) -> None:
        self._editing(review.set_locked, not self._are_all_locked())()

    def _remove(self) -> None:
        chosen, listed = self._gallery.shapes.chosen(), self._gallery.listed
        start = listed.index(chosen[0]) if chosen and chosen[0] in listed else 0
        review.remove(self._session, chosen)
        rows = self._session.document.rows
        nearby = (path for path in listed[start:] + listed[:start][::-1] if path in rows)
        self._session.select(next(nearby, None))

    def _teach(self) -> None:
        if not self._session.jobs.busy("teach"):
            self._session.notify("Teaching…")
            corrections.teach_the_rest(self._session)

    def _go_to_doubtful(self) -> None:
        session = self._session
        doubtful = {row.path for row in review.doubtful_rows(session)}
        if not doubtful:
            session.notify("Nothing is left to review.")
            return
        order = review.doubt_order(session)
        # From a doubtful shape, on to the next; from any other, to the most doubtful of all.
        selected = session.selected
        in_review = selected is not None and not session.document.rows[selected].sure
        start = order.index(selected) + 1 if selected and in_review else 0
        self._go_to(next(path for path in order[start:] + order[:start] if path in doubtful))

    def _step(self, step: int) -> None:
        listed = [path for path in self._gallery.listed if path in self._session.document.rows]
        if selected := self._session.selected in listed and self._session.selected:
            self._go_to(listed[(listed.index(selected) + step) % len(listed)])
        elif listed:
            self._go_to(listed[0])

    def _go_to(self, path: Path) -> None:
        self._session.select(path)
        self._stage.look_at_selection()

    def _reset_cameras(self) -> None:
        self._stage.showroom.reset_camera()
        self._stage.inspection.input.reset_camera()
        self._stage.true_scale.view.reset_camera()
