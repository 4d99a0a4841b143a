"""The menu bar, and the actions that belong to the whole window."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from qae_studio.bundled import OPEN_ORIENTER
from qae_studio.geometry.pose import Rule
from qae_studio.gui.actions import Actions, fill_menu
from qae_studio.gui.align.commands import Commands
from qae_studio.gui.documents import Documents
from qae_studio.gui.theme import DARK, theme
from qae_studio.gui.widgets import plain_title
from qae_studio.session import corrections, opening, review
from qae_studio.session.session import Session

_Key = QKeySequence.StandardKey
_RULES: dict[Rule, str] = {
    "scores": "Choose by &Pose Scores",
    "reconstruction": "Choose by Least &Reconstruction Error (the Paper's Rule)",
}
# MPS crashes when two threads use it, so only Train, which has one lane, offers it.
DEVICES = {"auto": "&Automatic (an NVIDIA GPU, If One Works)", "cpu": "&CPU"}


class WindowCommands(NamedTuple):
    """What only the window itself can do."""

    workspaces: Mapping[str, str]  # their titles
    show_workspace: Callable[[str], object]
    switch_theme: Callable[[], object]
    choose_device: Callable[[str], object]
    toggle_presenting: Callable[[], object]
    is_presenting: Callable[[], bool]


class Menus(QObject):
    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        documents: Documents,
        align: Commands,
        own: WindowCommands,
    ) -> None:
        super().__init__(window)
        self._window, self._documents = window, documents
        self._actions = Actions(self)
        make = self._actions.add
        saving = partial(make, when=lambda: not session.document.is_empty or session.project_path)

        self.save = saving("&Save Project", documents.save, _Key.Save)
        self.save_as = saving("Save Project &As…", documents.save_as, _Key.SaveAs, "Ctrl+Shift+S")
        self.locate = make(
            "&Locate Missing Meshes…",
            documents.locate_missing,
            when=lambda: opening.missing_rows(session),
        )
        self.undo = make(
            lambda: f"&Undo {session.history.undo_label or ''}".strip(),
            session.undo,
            _Key.Undo,
            glyph="arrow-u-up-left",
            when=lambda: session.history.undo_label,
        )
        self.redo = make(
            lambda: f"&Redo {session.history.redo_label or ''}".strip(),
            session.redo,
            _Key.Redo,
            "Ctrl+Y",
            glyph="arrow-u-up-right",
            when=lambda: session.history.redo_label,
        )
        self.shipped_model = make(
            "Use the &Shipped Model",
            lambda: session.use_model(None, session.shown),
            when=lambda: session.shelf.model_path,
        )
        self.without_modelnet = make(
            "Pose &Without ModelNet",
            lambda: session.use_model(OPEN_ORIENTER),
            tip="For commercial work: no weights that were trained on ModelNet decide a pose",
            when=lambda: session.document.model_path != OPEN_ORIENTER,
        )
        self.save_corrections = make(
            "Save &Corrections in a Model…",
            documents.save_corrections,
            when=lambda: session.model and corrections.examples(session),
        )
        self.dark = make(
            lambda: "&Light Theme" if theme.colours is DARK else "&Dark Theme",
            own.switch_theme,
            "Ctrl+Shift+D",
            glyph="circle-half",
            tip="Switch between the dark and the light theme",
        )
        present = own.toggle_presenting
        self.present = make("&Presentation Mode", present, "F11", "F5", glyph="corners-out")
        self.stop_presenting = make(
            "Leave Presentation Mode", present, "Esc", when=own.is_presenting
        )

        def choice(title: str, value: object, choose: Callable, current: Callable) -> QAction:
            return make(title, partial(choose, value), checked=lambda: current() == value)

        self.rules = {
            rule: choice(
                title, rule, partial(review.set_rule, session), lambda: session.document.rule
            )
            for rule, title in _RULES.items()
        }
        self.devices = {
            device: choice(title, device, own.choose_device, lambda: session.device)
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
        fill_menu(bar.addMenu("&Pose"), *align.pose_menu)
        self.model = fill_menu(
            bar.addMenu("&Model"),
            make("&Open a Model…", documents.choose_model),
            self.shipped_model,
            self.without_modelnet,
            None,
            *self.rules.values(),
            None,
            align.teach,
            self.save_corrections,
            None,
            fill_menu(QMenu("&Device", window), *self.devices.values()),
        )
        workspaces = (
            make(title, partial(own.show_workspace, key), f"Ctrl+{number}")
            for number, (key, title) in enumerate(own.workspaces.items(), 1)
        )
        view = bar.addMenu("&View")
        fill_menu(view, *workspaces, None, *align.view_menu, None, self.dark, self.present)
        fill_menu(bar.addMenu("&Help"), make("&About QAE Studio", self._about))
        # The keys must work in presentation mode too, where the bar is hidden.
        for menu in bar.findChildren(QMenu):
            window.addActions(menu.actions())
        window.addAction(self.stop_presenting)

    def refresh(self) -> None:
        self._actions.refresh()

    def _list_recent(self) -> None:
        documents = self._documents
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
            "The shipped models were trained on ModelNet, whose terms are academic research only. "
            "Model ▸ Pose Without ModelNet uses one that was not.",
        )
