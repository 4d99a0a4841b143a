"""Small pictures of the document's shapes, drawn when first asked for."""

from collections import OrderedDict
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage, QPixmap

from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.gui.view3d.request import Request
from qae_studio.render.scene import Item, Scene
from qae_studio.session.session import Session

SIZE = 112
_KEPT = 600
_MOST_WAITING = 120  # a fast scroll must not leave a queue of shapes that are no longer in sight


class Thumbnails(QObject):
    ready = Signal(object)  # the path of a shape with a new picture

    def __init__(self, session: Session, renderer: Renderer) -> None:
        super().__init__()
        self._session = session
        self._renderer = renderer
        self._pictures: OrderedDict[tuple, QPixmap] = OrderedDict()
        self._waiting: OrderedDict[tuple, None] = OrderedDict()
        self._standing_in: dict[Path, tuple] = {}

    def get(self, path: Path, rotation: np.ndarray | None = None) -> QPixmap | None:
        """The shape in this pose, or in its present one. Ask again on `ready`.

        Until the present pose is drawn, the picture of the one before it stands in.
        """
        loaded = self._session.shapes.get(path)
        if loaded is None or path not in self._session.document.rows:
            return None
        pose = self._session.rotation(path) if rotation is None else rotation
        key = path, loaded.stamp, (pose.round(4) + 0.0).tobytes(), theme.colours.name
        if key in self._pictures:
            self._pictures.move_to_end(key)
            if rotation is None:
                self._standing_in[path] = key
            return self._pictures[key]
        if key not in self._waiting:
            self._waiting[key] = None
            if len(self._waiting) > _MOST_WAITING:
                self._renderer.withdraw(self._waiting.popitem(last=False)[0])
            matrix = loaded.fitted(pose)
            outline = loaded.placed(matrix)
            scene = Scene(
                {"shape": Item(loaded.preview, matrix)},
                radius=1.06 * np.linalg.norm(outline, axis=1).max(),
                floor=outline[:, 1].min(),
            )
            scale = max(screen.devicePixelRatio() for screen in QGuiApplication.screens())
            request = Request(scene, SIZE, SIZE, theme.colours, scale, backdrop=False)
            self._renderer.picture(key, request, partial(self._store, key))
        return self._pictures.get(self._standing_in.get(path, ())) if rotation is None else None

    def _store(self, key: tuple, image: QImage) -> None:
        self._waiting.pop(key, None)
        self._pictures[key] = QPixmap.fromImage(image)
        if len(self._pictures) > _KEPT:
            self._pictures.popitem(last=False)
        self.ready.emit(key[0])
