"""The menu bar, and the actions that belong to the whole window."""

from __future__ import annotations

from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox

from qae_studio.geometry.pose import Rule
from qae_studio.gui.actions import action, fill_menu
from qae_studio.gui.theme import DARK, theme
from qae_studio.gui.widgets import plain_title
from qae_studio.session import corrections, opening, review

if TYPE_CHECKING:
    from qae_studio.gui.main_window import MainWindow

_Key = QKeySequence.StandardKey
_RULES: dict[Rule, str] = {
    "scores": "Choose by &Pose Scores",
    "reconstruction": "Choose by Least &Reconstruction Error (the Paper's Rule)",
}
# MPS crashes when two threads use it, so only Train, which has one lane, offers it.
DEVICES = {"auto": "&Automatic (an NVIDIA GPU, If One Works)", "cpu": "&CPU"}


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._session = session = window.session
        documents, align = window.documents, window.align.commands
        make = partial(action, self)

        self.save = make("&Save Project", documents.save, _Key.Save)
        self.save_as = make("Save Project &As…", documents.save_as, _Key.SaveAs, "Ctrl+Shift+S")
        self.locate = make("&Locate Missing Meshes…", documents.locate_missing)
        self.undo = make("&Undo", session.undo, _Key.Undo, glyph="arrow-u-up-left")
        self.redo = make("&Redo", session.redo, _Key.Redo, "Ctrl+Y", glyph="arrow-u-up-right")
        self.shipped_model = make("Use the &Shipped Model", self._use_shipped_model)
        self.save_corrections = make("Save &Corrections in a Model…", documents.save_corrections)
        self.dark = make(
            "&Dark Theme",
            window.switch_theme,
            "Ctrl+Shift+D",
            glyph="circle-half",
            tip="Switch between the dark and the light theme",
        )
        self.present = make(
            "&Presentation Mode", window.toggle_presenting, "F11", "F5", glyph="corners-out"
        )
        self.stop_presenting = make("Leave Presentation Mode", window.toggle_presenting, "Esc")
        self.stop_presenting.setEnabled(False)
        self.rules = {
            rule: make(title, partial(review.set_rule, session, rule), checkable=True)
            for rule, title in _RULES.items()
        }
        self.devices = {
            device: make(title, partial(window.choose_device, device), checkable=True)
            for device, title in DEVICES.items()
        }
        for choices in (self.rules.values(), self.devices.values()):
            group = QActionGroup(self)
            for each in choices:
                group.addAction(each)
        self.recent = QMenu("Open &Recent", window)
        self.recent.aboutToShow.connect(self._list_recent)

        bar = window.menuBar()
        fill_menu(
            bar.addMenu("&File"),
            make("&New Project", documents.new, _Key.New),
            make("&Open Project or Manifest…", documents.choose_document, _Key.Open),
            self.recent,
            None,
            make("Add &Meshes…", documents.choose_meshes, "Ctrl+I"),
            make("Add a &Folder…", documents.choose_folder, "Ctrl+Shift+I"),
            make("Add the Sam&ples", documents.open_samples),
            self.locate,
            None,
            self.save,
            self.save_as,
            align.export,
            None,
            make("&Quit", window.close, _Key.Quit, "Ctrl+Q"),
        )
        fill_menu(bar.addMenu("&Edit"), self.undo, self.redo, None, align.select_all, align.remove)
        fill_menu(bar.addMenu("&Review"), *align.review_menu)
        self.model = fill_menu(
            bar.addMenu("&Model"),
            make("&Open a Model…", documents.choose_model),
            self.shipped_model,
            None,
            *self.rules.values(),
            None,
            align.teach,
            self.save_corrections,
            None,
            fill_menu(QMenu("&Device", window), *self.devices.values()),
        )
        workspaces = (
            make(title, partial(window.show_workspace, key), f"Ctrl+{number}")
            for number, (key, title) in enumerate(window.header.titles.items(), 1)
        )
        view = bar.addMenu("&View")
        fill_menu(view, *workspaces, None, *align.view_menu, None, self.dark, self.present)
        fill_menu(bar.addMenu("&Help"), make("&About QAE Studio", self._about))
        # The keys must work in presentation mode too, where the bar is hidden.
        for menu in bar.findChildren(QMenu):
            window.addActions(menu.actions())
        window.addAction(self.stop_presenting)

    def refresh(self) -> None:
        session = self._session
        document = session.document
        _name_step(self.undo, "&Undo", session.history.undo_label)
        _name_step(self.redo, "&Redo", session.history.redo_label)
        self.save.setEnabled(bool(not document.is_empty or session.project_path))
        self.save_as.setEnabled(self.save.isEnabled())
        self.locate.setEnabled(bool(opening.missing_rows(session)))
        own = document.depth_model_path if session.depth.shown else document.model_path
        self.shipped_model.setEnabled(own is not None)
        self.save_corrections.setEnabled(bool(session.model and corrections.examples(session)))
        self.rules[document.rule].setChecked(True)
        for device, each in self.devices.items():
            each.setChecked(device == session.device)
        self.dark.setText("&Light Theme" if theme.colours is DARK else "&Dark Theme")

    def _use_shipped_model(self) -> None:
        (self._session.depth if self._session.depth.shown else self._session).use_model(None)

    def _list_recent(self) -> None:
        documents = self._window.documents
        self.recent.clear()
        for path in documents.recent():
            self.recent.addAction(plain_title(str(path)), partial(documents.open_paths, [path]))
        self.recent.addSeparator()
        self.recent.addAction("Clear the List", documents.clear_recent)

    def _about(self) -> None:
        QMessageBox.about(
            self._window,
            "About QAE Studio",
            f"QAE Studio {version('qae-studio')}\n\n"
            "Aligns, explores and learns from 3D shapes with the quotient autoencoder of Mehr et "
            "al., “Manifold Learning in Quotient Spaces”, CVPR 2018.\n\n"
            "The shipped models were trained on ModelNet, whose terms are academic research only.",
        )


def _name_step(step: QAction, verb: str, label: str | None) -> None:
    step.setEnabled(label is not None)
    step.setText(f"{verb} {label}" if label else verb)
