"""What a window's views share: whether OpenGL works, the loading of VTK, and still pictures."""

from collections.abc import Callable, Hashable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage, QOffscreenSurface, QOpenGLContext, QSurfaceFormat
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from qae_studio.gui.view3d.request import Request
from qae_studio.runtime.jobs import Jobs, Post
from qae_studio.session.events import Event

if TYPE_CHECKING:
    from qae_studio.gui.view3d.canvas import Canvas

NO_OPENGL = (
    "Shapes cannot be drawn, because OpenGL 3.2 is not available. Update the graphics driver; "
    "on Debian or Ubuntu, install libgl1-mesa-dri. Aligning and exporting still work."
)
_GL_RENDERER = 0x1F01
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_BREATH_MS = 15  # between one new canvas and the next, for the first to draw and events to pass


class Renderer:
    """Make it before the window is shown. Every method and callback runs on the UI thread."""

    def __init__(self, post: Post) -> None:
        driver = _opengl_driver()
        self.failure = None if driver else NO_OPENGL
        self.failed = Event()
        self.is_software = any(word in driver.lower() for word in _SOFTWARE)
        # Qt draws all of a window with a canvas through OpenGL, which is slow in software.
        self._sets_views_apart = self.is_software and QGuiApplication.platformName() == "xcb"
        # A failure is in the log, and one mesh too large to draw must not stop the others.
        self._jobs = Jobs(post, lambda _: None)
        self._pictures: dict[Hashable, tuple[Request, Callable[[QImage], object]]] = {}
        self._wanting: dict[QWidget, Callable[[Canvas], object]] = {}
        self._canvases: list[Canvas] = []
        self._is_started = self._is_loaded = False
        self._next_canvas = QTimer(singleShot=True, interval=_BREATH_MS)
        self._next_canvas.timeout.connect(self._make_canvas)

    @property
    def busy(self) -> bool:
        return self._jobs.busy() or self._next_canvas.isActive()

    def warm_up(self) -> None:
        """Imports VTK, which takes seconds, in the background."""
        if self._is_started:
            return
        self._is_started = True
        if self.failure:
            self.failed.emit(self.failure)
        else:
            load = partial(import_module, "qae_studio.gui.view3d.canvas")
            self._jobs.submit("meshes", load, on_done=self._loaded, on_error=self._fail)

    def make_room(self, view: QWidget) -> None:
        """Prepares a new view for the canvas that it will get later."""
        if not (self.failure or self._sets_views_apart):
            # Qt closes and reopens a window that gets its first OpenGL widget while on screen.
            QOpenGLWidget(view).hide()

    def canvas_for(self, view: QWidget, done: Callable[["Canvas"], object]) -> None:
        """Gives a view a canvas once VTK is loaded, if the view is still visible by then."""
        self._wanting[view] = done
        if self._is_loaded:
            self._next_canvas.start()
        else:
            QTimer.singleShot(0, view, self.warm_up)

    def picture(self, key: Hashable, request: Request, done: Callable[[QImage], object]) -> None:
        """Drawn without OpenGL, the newest first. It replaces a waiting one with the same key."""
        self._pictures[key] = request, done
        self._draw_next()

    def withdraw(self, key: Hashable) -> None:
        self._pictures.pop(key, None)

    def close(self) -> None:
        self._next_canvas.stop()
        self._jobs.close()
        self._pictures.clear()
        self._wanting.clear()
        while self._canvases:
            self._canvases.pop().close()

    def _draw_next(self) -> None:
        if self._pictures and not self._jobs.busy("pictures"):
            request, done = self._pictures.popitem()[1]
            self._jobs.submit("pictures", request.draw, on_done=done, on_finished=self._draw_next)

    def _loaded(self, _: object) -> None:
        self._is_loaded = True
        self._next_canvas.start()

    def _make_canvas(self) -> None:
        """One at a time, since each compiles its own shaders on this thread."""
        from qae_studio.gui.view3d.canvas import Canvas

        self._wanting = {
            view: done for view, done in self._wanting.items() if isValid(view) and view.isVisible()
        }
        if view := next(iter(self._wanting), None):
            if self._sets_views_apart:
                _give_own_window(view)
            self._canvases.append(Canvas(view, self._jobs, self.is_software))
            self._wanting.pop(view)(self._canvases[-1])
            self._next_canvas.start()

    def _fail(self, cause: str) -> None:
        self.failure = f"Shapes cannot be drawn. {cause}"
        self.failed.emit(self.failure)


def _give_own_window(view: QWidget) -> None:
    """A native one, inside its parent's. Only the view's own children can then lie over it."""
    QGuiApplication.setAttribute(Qt.ApplicationAttribute.AA_DontCreateNativeWidgetSiblings)
    view.setAttribute(Qt.WidgetAttribute.WA_DontCreateNativeAncestors)
    view.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)


def _opengl_driver() -> str:
    """Its name, or nothing where VTK could not draw, and might abort the process if it tried."""
    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(3, 2)
    # A window and its views can share textures only if it was made with their format.
    QSurfaceFormat.setDefaultFormat(wanted)
    surface, context = QOffscreenSurface(), QOpenGLContext()
    surface.create()
    if not (context.create() and context.makeCurrent(surface)):
        return ""
    usable = not context.isOpenGLES() and context.format().version() >= (3, 2)
    name = context.functions().glGetString(_GL_RENDERER) if usable else ""
    context.doneCurrent()
    return name
