"""The actions for posing by hand, and their buttons on the stage."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from qae_studio.gui.actions import Actions, Condition
from qae_studio.gui.align.handling import Handling, ToolName
from qae_studio.gui.align.stage import Stage
from qae_studio.gui.widgets import column, tool_button
from qae_studio.session import hand_posing
from qae_studio.session.hand_posing import in_folder_of
from qae_studio.session.session import Session

_TOOLS: dict[ToolName, tuple[str, str, str]] = {
    "turn": ("Turn with the &Gizmo", "G", "arrows-clockwise"),
    "stand": ("Stand on a Face", "U", "arrow-line-down"),
    "front": ("Make a Face the &Front", "F", "arrow-down-left"),
}


class HandCommands:
    def __init__(
        self,
        actions: Actions,
        session: Session,
        stage: Stage,
        chosen: Callable[[], list[Path]],
        is_active: Condition,
        can_move: Condition,
    ) -> None:
        self._session, self._stage, self._chosen = session, stage, chosen
        self.handling = Handling(session, stage, chosen)
        self.handling.changed.connect(actions.refresh)
        self._is_presenting = False

        def has_lead() -> bool:
            return bool(is_active() and session.selected and session.holds(session.selected))

        self.tools = {
            name: actions.add(
                title,
                partial(self._toggle, name),
                key,
                glyph=glyph,
                when=is_active,
                checked=partial(self._is_in_hand, name),
            )
            for name, (title, key, glyph) in _TOOLS.items()
        }
        self.square = actions.add(
            "S&quare Up",
            self._doing(lambda _: hand_posing.square_up(session, chosen())),
            "Q",
            glyph="bounding-box",
            tip="Square up to the shape's own nearest axes",
            when=can_move,
        )
        square_folder = actions.add(
            "Square Up the Folder",
            self._doing(lambda p: hand_posing.square_up(session, in_folder_of(session, p))),
            "Shift+Q",
            when=has_lead,
        )
        self.alike = actions.add(
            lambda: f"Turn the {'Selected' if self._several() else 'Folder'} Like This One",
            self._doing(lambda lead: hand_posing.turn_alike(session, lead, self._several())),
            "P",
            glyph="copy",
            tip="For files that came the same way: give this one's turn to the other selected "
            "shapes, or else to its folder",
            when=has_lead,
        )
        onto = actions.add(
            "Align the Selected to This &One",
            self._doing(lambda lead: hand_posing.align_onto(session, chosen(), lead)),
            "O",
            when=lambda: has_lead() and self._several(),
        )
        self.menu = [*self.tools.values(), None, self.square, square_folder, self.alike, onto]

        self.bar = QFrame(stage.showroom)
        self.bar.setProperty("role", "segments")
        layout = column(spacing=0, margin=3)
        buttons = *self.tools.values(), self.square, self.alike
        for action, word in zip(
            buttons, ("Turn", "Stand", "Front", "Square", "Alike"), strict=True
        ):
            action.setIconText(word)
            made = tool_button(action)
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
            made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            made.setFixedWidth(62)
            layout.addWidget(made)
        self.bar.setLayout(layout)
        self.bar.setCursor(Qt.CursorShape.ArrowCursor)
        self.bar.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.bar.move(10, 38)
        self.bar.hide()
        stage.showroom.refreshed.connect(self._show_bar)

    def set_presenting(self, presenting: bool) -> None:
        self._is_presenting = presenting
        self.handling.take(None)

    def _show_bar(self) -> None:
        view = self._stage.showroom
        has_shape = view.mode == "shape" and bool(view.scene.items)
        self.bar.setVisible(has_shape and not self._is_presenting)

    def _several(self) -> list[Path] | None:
        return chosen if len(chosen := self._chosen()) > 1 else None

    def _is_in_hand(self, name: ToolName) -> bool:
        return self.handling.name == name

    def _toggle(self, name: ToolName) -> None:
        stage = self._stage
        is_in_use = stage.views.current == "shape" and not stage.showroom.before
        stage.moment.choose("after")
        stage.views.choose("shape")
        self.handling.take(None if is_in_use and self._is_in_hand(name) else name)

    def _doing(self, edit: Callable[[Path], object]) -> Callable[[], None]:
        """`edit` is given the shape on the stage."""

        def do() -> None:
            if self._session.selected:
                self._stage.moment.choose("after")
                edit(self._session.selected)

        return do
