"""The thread that draws every picture, so that no shader or large mesh can stall the window."""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QThread
from PySide6.QtGui import (
    QImage,
    QOffscreenSurface,
    QOpenGLContext,
    QSurfaceFormat,
)
from PySide6.QtOpenGL import QOpenGLFramebufferObject

from qae_studio.gui.view3d.request import Request
from qae_studio.runtime.jobs import Post, describe
from qae_studio.session.events import Event

if TYPE_CHECKING:
    from qae_studio.gui.view3d.rasteriser import Rasteriser

NO_OPENGL = (
    "Shapes cannot be drawn, because OpenGL 3.2 is not available. Update the graphics driver; "
    "on Debian or Ubuntu, install libgl1-mesa-dri. Aligning and exporting still work."
)
_GL_RENDERER = 0x1F01
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")


class Renderer(QThread):
    """Live views come first, then pictures, the newest first. Results arrive on the UI thread."""

    def __init__(self, post: Post) -> None:
        super().__init__()
        self.failure: str | None = None
        self.failed = Event()
        self.is_software = True
        self._post = post
        self._changed = threading.Condition()
        self._live: dict[Hashable, tuple[Request, Callable[[QImage], object]]] = {}
        self._pictures: dict[Hashable, tuple[Request, Callable[[QImage], object]]] = {}
        self._forgotten: list[Hashable] = []
        self._undelivered = 0
        self._closed = False
        self._is_started = False
        # Now, because it links the driver, and would later have to wait while torch is linked.
        self._surface = QOffscreenSurface()
        self._surface.setFormat(_surface_format())
        self._surface.create()

    @property
    def busy(self) -> bool:
        with self._changed:
            return self.failure is None and bool(self._live or self._pictures or self._undelivered)

    def warm_up(self) -> None:
        """Starts the thread, which loads VTK."""
        if not (self._is_started or self._closed):
            self._is_started = True
            self.start()

    def frame(self, view: Hashable, request: Request, done: Callable[[QImage], object]) -> None:
        """The next frame of a view, whose meshes stay uploaded until `forget`."""
        self._enqueue(self._live, view, request, done)

    def picture(self, key: Hashable, request: Request, done: Callable[[QImage], object]) -> None:
        """A single picture. It replaces a waiting one with the same key."""
        self._enqueue(self._pictures, key, request, done)

    def withdraw(self, key: Hashable) -> None:
        with self._changed:
            self._pictures.pop(key, None)

    def forget(self, view: Hashable) -> None:
        with self._changed:
            self._live.pop(view, None)
            self._forgotten.append(view)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self.wait()
        self._live.clear()
        self._pictures.clear()
        self._surface.destroy()

    def _enqueue(self, queue: dict, key: Hashable, request: Request, done: Callable) -> None:
        self.warm_up()
        with self._changed:
            if self.failure is None:
                queue[key] = request, done
                self._changed.notify()

    def run(self) -> None:
        context = QOpenGLContext()
        context.setFormat(_surface_format())
        usable = context.create() and context.makeCurrent(self._surface)
        if not usable or context.isOpenGLES() or context.format().version() < (3, 2):
            self._post(partial(self._fail, NO_OPENGL))
            return
        # VTK asks about the bound framebuffer, and under EGL an offscreen surface has none.
        framebuffer = QOpenGLFramebufferObject(1, 1)
        framebuffer.bind()
        name = context.functions().glGetString(_GL_RENDERER).lower()
        self.is_software = any(word in name for word in _SOFTWARE)
        try:
            from qae_studio.gui.view3d.rasteriser import Rasteriser

            rasteriser = Rasteriser(int(context.getProcAddress(b"glFinish")))
        except Exception as error:
            self._post(partial(self._fail, f"Shapes cannot be drawn. {describe(error)}"))
        else:
            while self._draw_next(rasteriser):
                pass
            rasteriser.close()
        del framebuffer
        context.doneCurrent()

    def _draw_next(self, rasteriser: "Rasteriser") -> bool:
        from qae_studio.gui.view3d.composing import compose

        with self._changed:
            self._changed.wait_for(
                lambda: self._live or self._pictures or self._forgotten or self._closed
            )
            if self._closed:
                return False
            forgotten, self._forgotten = self._forgotten, []
            # One picture after each round of frames, so that playback cannot starve thumbnails.
            work = list(self._live.items())
            self._live.clear()
            if self._pictures:
                work.append((None, self._pictures.popitem()[1]))
            self._undelivered += len(work)
        for view in forgotten:
            rasteriser.forget(view)
        for view, (request, done) in work:
            try:
                image = compose(rasteriser, view, request, request.draft and self.is_software)
            except Exception as error:  # one mesh too large to draw must not blank every view
                describe(error)
                rasteriser.forget(view)
                image = QImage()
            self._post(partial(self._deliver, done, image))
        return True

    def _deliver(self, done: Callable[[QImage], object], image: QImage) -> None:
        with self._changed:
            self._undelivered -= 1
        if not self._closed:
            done(image)

    def _fail(self, message: str) -> None:
        self.failure = message
        if not self._closed:
            self.failed.emit(message)


def _surface_format() -> QSurfaceFormat:
    surface_format = QSurfaceFormat()
    surface_format.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    surface_format.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    surface_format.setVersion(3, 2)
    return surface_format
