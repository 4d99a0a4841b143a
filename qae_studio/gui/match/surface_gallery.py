"""Every mesh with its colours and points, seen from the side of the large views."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QImage, QPainter, QPixmap

from qae_studio.gui.match.pins import TONES, pins_of, scene_of, verdict
from qae_studio.gui.match.tile_grid import TileGrid
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d.renderer import Renderer
from qae_studio.gui.view3d.request import Request
from qae_studio.render.scene import Camera, Projection
from qae_studio.session.surface_matching import PROBE, SurfaceMatching

_REST_MS, _FRAME_MS = 120, 50


class SurfaceGallery(TileGrid):
    """A tile's picture is drawn in the background. Its points are painted over it, live."""

    least_side, scrolling_side = 90, 128

    def __init__(self, renderer: Renderer, matching: SurfaceMatching) -> None:
        super().__init__()
        self.selected: str | None = None
        self._renderer, self._matching = renderer, matching
        self._camera = self._next_camera = Camera()
        self._asked: dict[Path, Request] = {}
        self._pictures: dict[Path, tuple[Request, QPixmap]] = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._turn)
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._frame.timeout.connect(self._repaint)
        self.verticalScrollBar().valueChanged.connect(lambda: self._rest.start())

    def follow(self, camera: Camera) -> None:
        self._next_camera = Camera(camera.azimuth, camera.elevation)
        self._rest.start()

    def arrange(self) -> None:
        self.paths = self._matching.paths
        super().arrange()
        self._rest.start()

    def refresh(self) -> None:
        matching = self._matching
        self.source, self.target = matching.source, matching.target
        if self.paths != matching.paths:
            self.arrange()
        if not self._frame.isActive():
            self._frame.start()

    def _repaint(self) -> None:
        if not self._matching.is_drafting:  # the large views have the processor while a brush moves
            self._ask_for_pictures()
        self.viewport().update()

    def error(self, path: Path) -> str | None:
        return self._matching.error(path)

    def remark(self, path: Path) -> tuple[str, str]:
        """Of the point in hand, or else of all the points, or else of the whole surface."""
        matching = self._matching
        if path == matching.source:
            return "", "muted"
        spots = {} if matching.look == "regions" else matching.spots(path)
        if spot := spots.get(PROBE) or spots.get(self.selected or PROBE):
            return verdict(spot), TONES[spot.flag]
        flags = [spot.flag for spot in spots.values()]
        for flag in ("missing", "poor"):
            if flag in flags:
                return f"{flags.count(flag)} {flag}", TONES[flag]
        if spots:
            return f"{sum(spot.quality for spot in spots.values()) / len(spots):.0%}", "muted"
        if trace := matching.trace(path):
            return f"{trace.mean_quality:.0%}", "warning" if trace.is_poor else "muted"
        return "…", "muted"

    def paint_pictures(self, painter: QPainter, path: Path, area: QRectF) -> None:
        if path not in self._pictures:
            return
        request, picture = self._pictures[path]
        painter.drawPixmap(area, picture, QRectF(picture.rect()))
        radius = min(max(self.side / 34, 3.0), 4.5)
        pins = pins_of(self._matching, path, request.scene, self.selected, radius)
        if pins and self._matching.look != "regions":
            painter.translate(area.topLeft())
            view = Projection(request.scene, self.side, self.side)
            replace(pins, labelled=False).paint(painter, view, theme.colours)
            painter.translate(-area.topLeft())

    def _turn(self) -> None:
        self._camera = self._next_camera
        self._matching.watch(path for path, _ in self.shown())
        self.refresh()

    def _ask_for_pictures(self) -> None:
        shown = dict(self.shown())
        for path in self._asked.keys() - shown.keys():
            self._renderer.withdraw((self, path))
            del self._asked[path]
            self._pictures.pop(path, None)
        for path in reversed(shown):  # the newest is drawn first
            scene, old = scene_of(self._matching, path, self._camera), self._asked.get(path)
            looks = self.side, theme.colours, self.devicePixelRatioF()
            is_same = old and (old.width, old.colours, old.scale) == looks
            if not (old and is_same and old.scene.same_as(scene)):
                self._asked[path] = request = Request(scene, self.side, *looks, backdrop=False)
                self._renderer.picture((self, path), request, partial(self._store, path, request))

    def _store(self, path: Path, request: Request, image: QImage) -> None:
        if path in self._asked:
            self._pictures[path] = request, QPixmap.fromImage(image)
            self.viewport().update()
