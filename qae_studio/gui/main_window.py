"""The window: it lays out the bars and the workspaces, and takes drops."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QPaintEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget

from qae_studio.gui.align.workspace import AlignWorkspace
from qae_studio.gui.bars import Header, StatusBar
from qae_studio.gui.documents import Documents, ask
from qae_studio.gui.menus import DEVICES, Menus, WindowCommands
from qae_studio.gui.theme import DARK, LIGHT, theme
from qae_studio.gui.widgets import column, holder
from qae_studio.gui.workspace import Studio, Workspace, refresher
from qae_studio.runtime.jobs import describe

# Each is the class <Title>Workspace in gui/<key>/workspace.py.
WORKSPACES = {"align": "Align", "explore": "Explore", "match": "Match", "train": "Train"}


class MainWindow(QMainWindow):
    first_painted = Signal()
    ended = Signal()  # every thread has been joined

    def __init__(self, settings: QSettings, device: str | None = None) -> None:
        super().__init__()
        theme.apply(LIGHT if settings.value("theme") == LIGHT.name else DARK)
        remembered = str(settings.value("device"))
        self.studio = Studio(settings, device or (remembered if remembered in DEVICES else "auto"))
        self.session = session = self.studio.session
        self.documents = Documents(self, self.studio)
        self.presenting = False
        self._painted = self._is_shut_down = False
        self._state_before_presenting = Qt.WindowState.WindowNoState

        self.header = Header(WORKSPACES)
        self.status = StatusBar(session)
        self.align = AlignWorkspace(self.studio, self.documents)
        self._workspaces: dict[str, Workspace] = {"align": self.align}
        self._stack = QStackedWidget()
        self._stack.addWidget(self.align)
        self.menus = Menus(
            self,
            session,
            self.documents,
            self.align.commands,
            WindowCommands(
                workspaces=WORKSPACES,
                show_workspace=self.show_workspace,
                switch_theme=self.switch_theme,
                choose_device=self.choose_device,
                toggle_presenting=self.toggle_presenting,
                is_presenting=lambda: self.presenting,
            ),
        )
        self.header.add_tools(self.menus.undo, self.menus.redo, self.menus.dark, self.menus.present)
        self.status.set_model_menu(self.menus.model)
        layout = column(self.header, 4, self._stack, self.status, spacing=4)
        layout.setContentsMargins(10, 2, 10, 4)
        self.setCentralWidget(holder(layout))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(QByteArray(settings.value("geometry") or b"")):
            room = QGuiApplication.primaryScreen().availableSize()
            self.resize(min(room.width(), 1440), min(room.height() - 32, 900))

        self.header.switch.chosen.connect(self.show_workspace)
        self.header.medium.chosen.connect(session.show)
        session.shown_changed.connect(self._refresh)
        self.documents.started_over.connect(self._start_over)
        self.studio.workspace_requested.connect(self.show_workspace)
        self.studio.renderer.failed.connect(lambda message: session.notify(message, "error"))
        session.document_changed.connect(self.menus.refresh)
        refresher(
            self,
            self._refresh,
            session.document_changed,
            session.shapes_changed,
            session.depth.changed,
        )
        session.model_changed.connect(self._refresh)
        self._refresh()

    @property
    def workspace(self) -> Workspace:
        current = self._stack.currentWidget()
        assert isinstance(current, Workspace)
        return current

    def show_workspace(self, key: str) -> Workspace:
        if key not in self._workspaces:
            module = import_module(f"qae_studio.gui.{key}.workspace")
            self._workspaces[key] = getattr(module, f"{WORKSPACES[key]}Workspace")(self.studio)
            self._workspaces[key].set_presenting(self.presenting)
            self._stack.addWidget(self._workspaces[key])
        self._stack.setCurrentWidget(self._workspaces[key])
        self.header.switch.choose(key)
        self.header.medium.setVisible(key in ("align", "explore"))
        return self._workspaces[key]

    def switch_theme(self) -> None:
        theme.apply(LIGHT if theme.colours is DARK else DARK)
        self.studio.settings.setValue("theme", theme.colours.name)
        self.menus.refresh()

    def choose_device(self, device: str) -> None:
        self.studio.settings.setValue("device", device)
        self.session.use_device(device)

    def toggle_presenting(self) -> None:
        self.presenting = not self.presenting
        self.menuBar().setVisible(not self.presenting)
        self.status.setVisible(not self.presenting)
        self.menus.refresh()
        for workspace in self._workspaces.values():
            workspace.set_presenting(self.presenting)
        if self.presenting:
            self._state_before_presenting = self.windowState()
            self.showFullScreen()
        else:
            self.setWindowState(self._state_before_presenting)

    def report_fault(self, error: BaseException) -> None:
        self.session.notify(describe(error), "error")

    def shut_down(self) -> None:
        if self._is_shut_down:
            return
        self._is_shut_down = True
        if not self.presenting:
            self.studio.settings.setValue("geometry", self.saveGeometry())
        self.hide()  # at once: joining a training step can take a moment
        for workspace in self._workspaces.values():
            workspace.shut_down()
        self.studio.close()
        self.ended.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._is_shut_down or self._may_quit():
            self.shut_down()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self.first_painted.emit)
            QTimer.singleShot(0, self, self._warm_up)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _local_paths(event):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the sender would delete
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = _local_paths(event)
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if not self.workspace.take_drop(paths):
            # After the event: a question asked during it would freeze the file manager.
            QTimer.singleShot(0, self, lambda: self.documents.open_paths(paths))

    def _may_quit(self) -> bool:
        warnings = [text for each in self._workspaces.values() if (text := each.quit_warning())]
        close = QMessageBox.StandardButton.Close
        if warnings and ask(self, "Quit now?", "\n".join(warnings), close) != close:
            return False
        return self.documents.may_close()

    def _start_over(self) -> None:
        for workspace in self._workspaces.values():
            workspace.start_over()
        self.show_workspace("align")

    def _warm_up(self) -> None:
        """VTK and the model load in their threads while the user looks at the welcome view."""
        from qae_studio.session.runs import interrupted_run

        self.studio.renderer.warm_up()
        if not self.studio.renderer.failure:
            # Two imports at once are no faster, and shapes can be seen before they are posed.
            self.session.jobs.submit("pose", _wait_for_vtk)
        self.session.catch_up()
        self.session.explain_device()
        if run := interrupted_run():
            self.session.notify(f"The training of {run.name} was interrupted. Resume it in Train.")

    def _refresh(self) -> None:
        path, modified = self.session.project_path, self.session.modified
        self.setWindowTitle(f"{path.stem}[*] – QAE Studio" if path else "QAE Studio[*]")
        self.setWindowModified(modified)
        parts = (path and path.stem, modified and "unsaved changes")
        self.header.project.setText(" · ".join(part for part in parts if isinstance(part, str)))
        self.header.medium.choose(self.session.shown)
        self.status.refresh()
        self.menus.refresh()


def _wait_for_vtk() -> None:
    with suppress(Exception):  # the renderer tells of it
        import_module("qae_studio.gui.view3d.canvas")


def _local_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
