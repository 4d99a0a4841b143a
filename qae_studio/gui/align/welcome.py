"""What an empty window shows: one click to the samples, and the way in for one's own files."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QRadialGradient
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QLayout, QWidget

from qae_studio.bundled import RESOURCES
from qae_studio.gui.documents import Documents
from qae_studio.gui.theme import theme
from qae_studio.gui.widgets import STRETCH, button, column, label, plain_title, row

_RECENT_SHOWN = 4


class _Illustration(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._drawing = QSvgRenderer(str(RESOURCES / "icons" / "welcome.svg"), self)
        self.setFixedSize(QSize(720, 200))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._drawing.render(painter, QRectF(self.rect()))


class Welcome(QWidget):
    def __init__(self, documents: Documents) -> None:
        super().__init__()
        self._documents = documents
        self.samples = button("Straighten the samples", "play-fill", role="primary")
        folder = button("Add a folder…", "folder-open")
        meshes = button("Add meshes…", "cube")
        for each, call in (
            (self.samples, documents.open_samples),
            (folder, documents.choose_folder),
            (meshes, documents.choose_meshes),
        ):
            each.setProperty("large", True)
            each.clicked.connect(call)
        self.depth_maps = button("See the same on depth maps, or drop your own as PNG", role="link")
        self.depth_maps.clicked.connect(documents.open_samples)
        self._recent = row(spacing=4)

        def centred(*parts: QWidget) -> QLayout:
            return row(STRETCH, *parts, STRETCH, spacing=10)

        lead = "Drop meshes or folders here, and get the same files back, upright and facing front."
        formats = "OBJ · STL · PLY · OFF · glTF · GLB · COLLADA · 3MF · FBX · USD · STEP · binvox"
        self.setLayout(
            column(
                STRETCH,
                centred(_Illustration()),
                14,
                centred(label("Every shape, the right way up", "title")),
                centred(label(lead, "lead")),
                22,
                centred(self.samples, folder, meshes),
                14,
                centred(label(formats, "muted")),
                centred(self.depth_maps),
                STRETCH,
                row(STRETCH, self._recent, STRETCH),
                margin=20,
            )
        )
        documents.recent_changed.connect(self._list_recent)
        self._list_recent()

    def paintEvent(self, event: QPaintEvent) -> None:
        glow = QRadialGradient(self.width() / 2, self.height() * 0.3, self.width() * 0.5)
        glow.setColorAt(0, QColor(theme.colours.accent_soft))
        glow.setColorAt(1, QColor(theme.colours.panel))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(glow)
            painter.drawRoundedRect(self.rect(), 10, 10)

    def _list_recent(self) -> None:
        while item := self._recent.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        if paths := self._documents.recent()[:_RECENT_SHOWN]:
            self._recent.addWidget(label("Recent", "muted"))
        for path in paths:
            name = self.fontMetrics().elidedText(path.name, Qt.TextElideMode.ElideMiddle, 180)
            link = button(plain_title(name), tip=str(path), role="link")
            link.clicked.connect(partial(self._documents.open_paths, [path]))
            self._recent.addWidget(link)
