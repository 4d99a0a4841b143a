"""The layer behind the shapes: the gradient, the floor and the shadows."""

import numpy as np
import pyvista as pv
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkRenderingCore import vtkActor, vtkRenderer

from qae_studio.gui.view3d.meshes import new_actor, texture
from qae_studio.render import floor
from qae_studio.render.look import Palette, rgb
from qae_studio.render.scene import Item, Projection, Scene

_CORNERS = (0, 0), (1, 0), (1, 1), (0, 1)


class Ground:
    def __init__(self) -> None:
        self.renderer = renderer = vtkRenderer()
        renderer.GradientBackgroundOn()
        renderer.DitherGradientOff()
        renderer.SetUseOIT(False)
        self._grid, self._marks, self._shadows = actors = [new_actor() for _ in range(3)]
        for actor in actors:
            actor.GetProperty().LightingOff()
            actor.ForceTranslucentOn()  # drawn in this order, and blind to one another's depth
            renderer.AddActor(actor)
        self._laid_for: tuple = ()
        self._cast_for: tuple = ()

    def show(self, scene: Scene, casting: list[Item], palette: Palette, view: Projection) -> None:
        setting = {name: value for name, value in scene.setting().items() if name != "camera"}
        if self._laid_for != (setting, palette):
            self._laid_for = setting, palette
            self.renderer.SetBackground(*rgb(palette.bottom))
            self.renderer.SetBackground2(*rgb(palette.top))
            _set_figures(self._grid, floor.grid(scene, palette))
            self._grid.SetVisibility(scene.floor is not None)
            _set_figures(self._marks, floor.marks(scene, palette))
        height = scene.floor if scene.floor is not None and view.eye[1] > scene.floor else None
        if self._cast_for != (casting, height, palette):
            self._cast_for = casting, height, palette
            shadows = [] if height is None else [floor.shadow(item, height) for item in casting]
            self._set_shadows([shadow for shadow in shadows if shadow], palette.shadow)

    def set_line_width(self, pixels: float) -> None:
        self._grid.GetProperty().SetLineWidth(pixels)

    def _set_shadows(self, shadows: list[floor.Shadow], strength: float) -> None:
        """One texture holds them all, one above the other."""
        self._shadows.SetVisibility(bool(shadows))
        if not shadows:
            return
        opacity = np.vstack([shadow.opacity for shadow in shadows])
        pixels = np.zeros((*opacity.shape, 4), np.uint8)
        pixels[..., 3] = 255 * strength * opacity
        corners = np.vstack([shadow.corners for shadow in shadows]).astype(np.float32)
        squares = pv.PolyData.from_regular_faces(corners, np.arange(len(corners)).reshape(-1, 4))
        uv = [(u, (n + v) / len(shadows)) for n in range(len(shadows)) for u, v in _CORNERS]
        squares.GetPointData().SetTCoords(numpy_to_vtk(np.array(uv, np.float32), deep=True))
        self._shadows.GetMapper().SetInputData(squares)
        self._shadows.SetTexture(texture(pixels))


def _set_figures(actor: vtkActor, figures: floor.Figures) -> None:
    count, corners, _ = figures.corners.shape
    actor.SetVisibility(count > 0)
    if count:
        cells = pv.CellArray.from_regular_cells(np.arange(count * corners).reshape(count, -1))
        points = figures.corners.reshape(-1, 3).astype(np.float32)
        data = pv.PolyData(points, **{"lines" if corners == 2 else "faces": cells})
        colours = figures.colours.repeat(corners, axis=0)
        data.GetPointData().SetScalars(numpy_to_vtk(colours, deep=True))
        actor.GetMapper().SetInputData(data)
