"""One line under the stage: how a folder's files stand, to change or refuse for them all."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from qae_studio.geometry.frames import Stated
from qae_studio.gui.align.source_dialog import SourceDialog
from qae_studio.gui.widgets import ElidedLabel, button, counted, plain_tip, row, set_role
from qae_studio.gui.workspace import Studio, refresher
from qae_studio.session import review
from qae_studio.session.document import Row
from qae_studio.session.folders import folder_of, shown_path

if TYPE_CHECKING:
    from qae_studio.inference.orient.conventions import Convention


class FolderBar(QFrame):
    """It follows the selected shape, and else starts with a folder that was corrected."""

    members_chosen = Signal(list)

    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, self._session = studio, studio.session
        self._anchor: Path | None = None  # a member of the folder that is shown
        self._shown: Convention | None = None
        self.setProperty("role", "panel")
        self.words = ElidedLabel()
        self.select = button("Select", tip="Select these shapes", role="link")
        self.refuse = button("Refuse", tip="Pose each as if it were alone", role="link")
        self.change = button("Source stands…", tip="Say how these files stand", role="link")
        self.next = button("", tip="Show the next folder", role="link")
        layout = row(12, self.words, self.select, self.refuse, self.change, self.next, 6, spacing=0)
        layout.setStretchFactor(self.words, 1)
        self.setLayout(layout)
        self.setFixedHeight(36)
        self.select.clicked.connect(lambda: self.members_chosen.emit(self._members()))
        self.refuse.clicked.connect(self._refuse)
        self.change.clicked.connect(self._ask_for_folder)
        self.next.clicked.connect(self._show_next)
        self._session.selection_changed.connect(self._follow_selection)
        refresher(self, self.refresh, self._session.document_changed)

    def ask_for(self, chosen: list[Path]) -> None:
        """For these shapes or, as the user chooses, for all below the selected one's folder."""
        rows = self._session.document.rows
        folder = (self._session.selected or chosen[0]).parent
        below = [path for path in rows if path.parts[: len(folder.parts)] == folder.parts]
        scopes = {chosen[0].name if len(chosen) == 1 else f"The {len(chosen):,} selected": chosen}
        if set(below) != set(chosen):
            scopes[f"All {len(below):,} in {_name(folder)}"] = below
        SourceDialog(self, self._studio, scopes, _shared([rows[path] for path in chosen])).open()

    def refresh(self) -> None:
        session, folders = self._session, self._folders()
        anchored = (each for each in folders if self._anchor in each.members)
        self._shown = shown = next(anchored, folders[0] if folders else None)
        rows = [session.document.rows[path] for path in self._members()]
        stated, is_refused = _shared(rows), all(each.alone for each in rows)
        is_inferred = bool(shown and stated == Stated() and not is_refused)
        corrects = bool(shown and is_inferred and _corrects(shown))
        if stated != Stated():
            words = f"you said: {_in_words(stated)}"
        elif shown and is_refused:
            words = f"each of these {len(rows):,} is posed by itself"
        elif shown:
            words = shown.words
        elif session.document.unsettled:
            words = "looking at how the files stand…"
        else:
            words = "too few shapes to tell how their folder stands"
        text = f"In {_place(shown)}, {words}" if shown else words[0].upper() + words[1:]
        self.words.setText(text if text.endswith("…") else f"{text}.")
        self.words.setToolTip(plain_tip(f"{shown_path(shown.folder)}\n{words}" if shown else ""))
        set_role(self.words, "" if corrects or stated != Stated() else "muted")
        self.refuse.setVisible(corrects)
        self.select.setVisible(len(rows) < len(session.document.rows))
        self.change.setText("Change…" if corrects or stated != Stated() else "Source stands…")
        self.next.setVisible(len(folders) > 1)
        if shown:
            place = next(n for n, each in enumerate(folders, 1) if each is shown)
            self.next.setText(f"{place:,} of {len(folders):,}  ›")

    def _folders(self) -> list[Convention]:
        found = self._session.document.conventions
        return sorted(found, key=lambda each: (not _corrects(each), -len(each.members)))

    def _members(self) -> list[Path]:
        rows = self._session.document.rows
        return [path for path in self._shown.members if path in rows] if self._shown else list(rows)

    def _follow_selection(self) -> None:
        selected = self._session.selected
        if any(selected in each.members for each in self._session.document.conventions):
            self._anchor = selected
            self.refresh()

    def _show_next(self) -> None:
        if folders := self._folders():
            place = next((n for n, each in enumerate(folders) if each is self._shown), -1)
            self._anchor = folders[(place + 1) % len(folders)].members[0]
            self.refresh()

    def _refuse(self) -> None:
        if members := self._members():
            self._anchor = members[0]
            review.refuse_convention(self._session, members)

    def _ask_for_folder(self) -> None:
        shown, members = self._shown, self._members()
        if not members:
            return
        self._anchor = members[0]  # the answer may change the folders' order
        stated = _shared([self._session.document.rows[path] for path in members])
        title = counted(len(members), "file") + (f" in {_name(shown.folder)}" if shown else "")
        if shown and stated == Stated():
            stated = Stated(shown.up)
        SourceDialog(self, self._studio, {title: members}, stated).open()


def _corrects(convention: Convention) -> bool:
    return convention.up not in (None, convention.declared_up)


def _place(convention: Convention) -> str:
    """Folders that hold too few files to tell are heard together, under one above them."""
    is_pooled = str(convention.folder) not in map(folder_of, convention.members)
    return "small folders of " * is_pooled + _name(convention.folder)


def _name(folder: Path) -> str:
    return f"“{shown_path(folder).name or folder}”"


def _shared(rows: list[Row]) -> Stated:
    """What the user has said of all of these alike."""
    said = {each.stated for each in rows}
    return said.pop() if len(said) == 1 else Stated()


def _in_words(stated: Stated) -> str:
    return ", ".join(f"{name} is {axis}" for name, axis in vars(stated).items() if axis)
