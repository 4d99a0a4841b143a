"""The bars above and below the workspaces."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QProgressBar, QWidget

from qae_studio.bundled import RESOURCES
from qae_studio.gui.modality_views import VIEWS
from qae_studio.gui.widgets import (
    STRETCH,
    ElidedLabel,
    Segments,
    button,
    counted,
    label,
    plain_tip,
    plain_title,
    row,
    set_role,
    tool_button,
)
from qae_studio.session.session import Session

_INFO_MS = 9000


def logo(side: int) -> QLabel:
    mark = QLabel()
    mark.setPixmap(QIcon(str(RESOURCES / "icons" / "studio.svg")).pixmap(QSize(side, side)))
    return mark


class Header(QWidget):
    def __init__(self, titles: dict[str, str]) -> None:
        super().__init__()
        tips = {key: f"{title}  (Ctrl+{n})" for n, (key, title) in enumerate(titles.items(), 1)}
        self.switch = Segments(titles, tips)
        for each in self.switch.buttons.values():
            each.setMinimumSize(96, 28)
        self.project = ElidedLabel(role="muted")
        self.medium = Segments(
            {name: views.title for name, views in VIEWS.items()},
            {name: views.tip for name, views in VIEWS.items()},
        )
        self._tools = row(STRETCH, self.medium, 12, spacing=2)
        layout = QGridLayout(self)
        layout.setContentsMargins(4, 0, 0, 0)
        name = row(logo(22), label("QAE Studio", "heading"), 4, self.project, STRETCH)
        layout.addLayout(name, 0, 0)
        layout.addWidget(self.switch, 0, 1)
        layout.addLayout(self._tools, 0, 2)
        layout.setColumnStretch(0, 1)
        layout.setColumnStretch(2, 1)

    def add_tools(self, *actions: QAction) -> None:
        for action in actions:
            self._tools.addWidget(tool_button(action))


class StatusBar(QWidget):
    """The newest message, the progress of background work, and the model in use."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message = ElidedLabel(role="muted")
        self.activity = label(role="muted")
        self._progress = QProgressBar()
        self._progress.setFixedWidth(120)
        self._model = button("", role="link")
        self._expiry = QTimer(self, singleShot=True, interval=_INFO_MS)
        self._expiry.timeout.connect(self.message.clear)
        layout = row(6, self.message, self.activity, self._progress, self._model)
        layout.setStretchFactor(self.message, 1)
        self.setLayout(layout)
        session.notified.connect(self._show)

    def set_model_menu(self, menu: QMenu) -> None:
        self._model.setMenu(menu)

    def refresh(self) -> None:
        session = self._session
        rows = [row for path, row in session.document.rows.items() if path not in session.errors]
        unread = sum(row.path not in session.shapes for row in rows)
        waiting = 0 if session.model_error else sum(row.pending for row in rows)
        if unread:
            activity = f"Reading {counted(unread, 'file')}"
        elif waiting and session.model is None:
            activity = "Opening the model"
        elif waiting:
            activity = f"Aligning {counted(waiting, 'shape')}"
        elif not (session.model_error or session.posing.is_final):
            activity = "Weighing the folders"
        else:
            activity = ""
        self.activity.setText(activity)
        self._progress.setVisible(bool(activity))
        self._progress.setMaximum(max(2 * len(rows), 1))
        self._progress.setValue(2 * len(rows) - unread - waiting)

        shelf, model = session.shelf, session.shelf.model
        name = shelf.model_path.stem if shelf.model_path else VIEWS[session.shown].shipped_model
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 220)
        state = f" · {model.device.type.upper()}" if model else ""
        self._model.setText(plain_title(name + (" · unusable" if shelf.model_error else state)))
        about = f"Knows: {', '.join(model.categories)}" if model else shelf.model_error
        if model and model.is_general:
            about = f"Poses any object. Reconstructs: {', '.join(k.name for k in model.kinds)}"
        self._model.setToolTip(plain_tip(about or "Opening…"))

    def _show(self, text: str, level: str) -> None:
        """An error stays until the next message."""
        set_role(self.message, "danger" if level == "error" else "muted")
        self.message.setText(" ".join(text.splitlines()))
        self.message.setToolTip(plain_tip(text))
        self._expiry.stop()
        if level != "error":
            self._expiry.start()
