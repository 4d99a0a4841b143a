"""pyvistaqt's widget, kept in step with a Scene. It is imported once the window is on screen."""

import sys
from functools import partial

import pyvista as pv
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget
from pyvistaqt import QtInteractor

from qae_studio.geometry.shape import Shape
from qae_studio.gui.view3d.ground import Ground
from qae_studio.gui.view3d.meshes import Actors, Mesh, effort
from qae_studio.render.look import LIGHTS, PAPER, Palette
from qae_studio.render.scene import FIELD_OF_VIEW, Item, Projection, Scene
from qae_studio.runtime.jobs import Jobs

_SAMPLES = 4
_EFFORT_A_FRAME = 60_000  # any more is done in the background


class Canvas(QtInteractor):
    """It only draws. The mouse, the keys and dropped files go to the widgets around it."""

    drawn = Signal(object)  # the Scene

    def __init__(self, parent: QWidget, jobs: Jobs, is_software: bool) -> None:
        super().__init__(parent, auto_update=False, multi_samples=0, lighting="none")
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.is_behind = False  # whether there is a frame still to draw
        self._jobs, self._is_software = jobs, is_software
        self._wanted = Scene(), PAPER, False
        self._meshes: dict[str, Mesh] = {}
        self._actors: dict[str, Actors] = {}
        self._preparing: set[str] = set()
        self._refused: dict[str, Shape] = {}  # too large for the memory, say: not tried again
        self._ground = Ground()
        self.render_window.SetNumberOfLayers(2)
        self.render_window.AddRenderer(self._ground.renderer)
        self.renderer.SetLayer(1)
        self.renderer.SetUseOIT(False)
        for direction, colour, strength in LIGHTS:
            light = pv.Light(position=direction, color=colour, intensity=strength)
            light.set_camera_light()
            self.add_light(light)

    def show_scene(self, scene: Scene, palette: Palette, moving: bool) -> None:
        """Drawn with the next paint. While it is `moving`, speed comes before quality."""
        self._wanted = scene, palette, moving
        self._ask_for_frame()

    def _ask_for_frame(self) -> None:
        self.is_behind = True
        self.update()

    def paintGL(self) -> None:
        if self.render_window is None:
            return
        try:
            self._set_up_frame()
        except Exception:  # PySide can crash on an error that leaves this method
            sys.excepthook(*sys.exc_info())
        super().paintGL()
        if self.is_behind:
            self.is_behind = False
            self.drawn.emit(self._wanted[0])

    def _set_up_frame(self) -> None:
        (scene, palette, moving), scale = self._wanted, self.devicePixelRatioF()
        view = Projection(scene, max(self.width(), 1) * scale, max(self.height(), 1) * scale)
        draft = moving and self._is_software
        self._follow(scene, moving)
        for name, mesh in self._meshes.items():
            shown = mesh.draft if draft and mesh.draft else mesh
            self._actors[name].show(shown, mesh.item, palette, view, scale)
        self._ground.show(scene, [mesh.item for mesh in self._meshes.values()], palette, view)
        self._ground.set_line_width(scale)
        for layer in (self._ground.renderer, self.renderer):
            camera = layer.GetActiveCamera()
            camera.SetViewAngle(FIELD_OF_VIEW)
            camera.SetPosition(view.eye)
            camera.SetFocalPoint(view.target)
            camera.SetViewUp(view.rotation[1])
            layer.ResetCameraClippingRange()
        heavy = any(mesh.draft for mesh in self._meshes.values())  # its facets hide the steps
        self.render_window.SetMultiSamples(0 if draft or heavy else _SAMPLES)

    def _follow(self, scene: Scene, moving: bool) -> None:
        """An item that takes long to prepare stays as it was until it is ready."""
        for name in self._meshes.keys() - scene.items.keys():
            del self._meshes[name]
            self._actors.pop(name).keep(0)
        self._refused = {name: old for name, old in self._refused.items() if name in scene.items}
        allowance = _EFFORT_A_FRAME
        for name, item in scene.items.items():
            mesh = self._meshes.get(name)
            is_fine = mesh and mesh.follow(item) and (moving or not mesh.is_bent)
            if is_fine or name in self._preparing or self._refused.get(name) is item.shape:
                continue
            if (cost := effort(item)) <= allowance:
                allowance -= cost
                self._keep(name, Mesh(item))
            else:
                self._prepare(name, item)

    def _prepare(self, name: str, item: Item) -> None:
        def ready(mesh: Mesh) -> None:
            self._preparing.remove(name)
            if name in self._wanted[0].items and self.render_window is not None:
                self._keep(name, mesh)
                self._ask_for_frame()

        def failed(_: str) -> None:
            self._preparing.remove(name)
            self._refused[name] = item.shape

        self._preparing.add(name)
        work = partial(Mesh, item, with_draft=self._is_software)
        self._jobs.submit("meshes", work, on_done=ready, on_error=failed)

    def _keep(self, name: str, mesh: Mesh) -> None:
        self._meshes[name] = mesh
        self._actors.setdefault(name, Actors(self.renderer))
