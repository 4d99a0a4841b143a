"""Draws a scene's shapes with VTK, on a clear background, in the current OpenGL context."""

import ctypes
from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pyvista as pv
from PIL import ImageColor
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkCommonMath import vtkMatrix4x4
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkLight,
    vtkPolyDataMapper,
    vtkRenderer,
    vtkTexture,
)
from vtkmodules.vtkRenderingOpenGL2 import vtkGenericOpenGLRenderWindow

from qae_studio.geometry.shape import Part, Shape
from qae_studio.render.scene import FIELD_OF_VIEW, Item, Projection, Scene
from qae_studio.session.preview import open_texture

Region = tuple[int, int, int, int]  # left, top, width, height

LARGEST_TEXTURE = 2048
MOST_FACES_TO_SMOOTH = 300_000  # beyond this the facets are smaller than a pixel
_CREASE_DEGREES = 38
_MARGIN, _SIZE_STEP = 8, 32  # pixels
_BLACK, _WHITE = 0.12, 0.86  # as they are drawn, so that they show their form in either theme

# Direction in the viewer's axes, colour and strength: a warm key, a cool fill and a rim.
_LIGHTS = (
    ((-0.6, 0.65, 0.75), (1.0, 0.98, 0.94), 0.86),
    ((0.9, 0.05, 0.55), (0.86, 0.92, 1.0), 0.28),
    ((0.3, 0.7, -0.8), (0.9, 0.95, 1.0), 0.30),
)


@dataclass
class _Drawn:
    item: Item
    parts: list[Part]
    actors: list[vtkActor]
    corners: np.ndarray  # (8, 3), of the shape's box
    look: tuple[str, int] | None = None  # what its actors were last dressed for


class Rasteriser:
    """Keeps each owner's meshes on the graphics card from one frame to the next."""

    def __init__(self, gl_finish_address: int) -> None:
        # Through ctypes, since VTK would hold the interpreter while it waited.
        self._wait_for_card = ctypes.CFUNCTYPE(None)(gl_finish_address)
        self._window = window = vtkGenericOpenGLRenderWindow()
        window.SetOwnContext(False)
        window.SetIsCurrent(True)
        window.SetSupportsOpenGL(True)
        window.SetFrameBlitModeToNoBlit()
        window.SetAlphaBitPlanes(True)
        window.SetMultiSamples(0)
        window.SwapBuffersOff()
        window.OpenGLInitContext()
        window.OpenGLInit()
        window.SetReadyForRendering(True)
        self._renderer = vtkRenderer()
        self._renderer.SetBackgroundAlpha(0)
        self._renderer.SetUseOIT(False)
        self._renderer.AutomaticLightCreationOff()
        window.AddRenderer(self._renderer)
        for direction, colour, strength in _LIGHTS:
            light = vtkLight()
            light.SetLightTypeToCameraLight()
            light.SetPosition(direction)
            light.SetColor(colour)
            light.SetIntensity(strength)
            self._renderer.AddLight(light)
        self._drawn: dict[Hashable, dict[str, _Drawn]] = {}

    def start(
        self, owner: Hashable, scene: Scene, width: int, height: int, clay: str
    ) -> Region | None:
        """Sets the card drawing the part of the picture that the shapes cover, if there is one."""
        drawn = self._drawn.setdefault(owner, {})
        for name in drawn.keys() - scene.items.keys():
            self._remove(drawn.pop(name).actors)
        for name, item in scene.items.items():
            drawn[name] = self._upload(item, drawn.get(name))
        projection = Projection(scene, width, height)
        region = self._region(list(drawn.values()), projection, width, height)
        if region is None:
            return None
        for other, theirs in self._drawn.items():
            for each in theirs.values():
                for actor in each.actors:
                    actor.SetVisibility(other == owner)
        look = clay, round(height / projection.distance)
        for each in drawn.values():
            if each.look != look:
                _dress(each, *look)
                each.look = look

        left, top, wide, tall = region
        slope = np.tan(np.radians(FIELD_OF_VIEW / 2)) * tall / height
        camera = self._renderer.GetActiveCamera()
        camera.SetViewAngle(2 * np.degrees(np.arctan(slope)))
        camera.SetWindowCenter((2 * left - width) / wide + 1, (height - 2 * top) / tall - 1)
        camera.SetPosition(projection.eye)
        camera.SetFocalPoint(projection.target)
        camera.SetViewUp(projection.rotation[1])
        self._renderer.ResetCameraClippingRange()
        self._window.SetSize(wide, tall)
        self._window.Render()
        return region

    def finish(self) -> np.ndarray:
        """The region's pixels: (height, width, 4) uint8, with premultiplied alpha."""
        self._wait_for_card()
        width, height = self._window.GetSize()
        pixels = vtkUnsignedCharArray()
        self._window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, pixels, 0)
        return vtk_to_numpy(pixels).reshape(height, width, 4)[::-1].copy()

    def _region(
        self, drawn: list[_Drawn], projection: Projection, width: int, height: int
    ) -> Region | None:
        """Software rendering pays for every pixel, even an empty one."""
        placed = [(each.corners, each.item.placement()) for each in drawn if each.parts]
        if not placed:
            return None
        corners = np.vstack([box @ matrix[:3, :3].T + matrix[:3, 3] for box, matrix in placed])
        if projection.depths(corners).min() <= 0:
            return 0, 0, width, height
        pixels = projection.pixels(corners)
        low = (pixels.min(axis=0) - _MARGIN).clip(0, (width, height)) // 2 * 2
        size = (pixels.max(axis=0) + _MARGIN).clip(0, (width, height)) - low
        if size.min() <= 0:
            return None
        # A change of size costs new buffers, so the last size is kept while it roughly fits.
        last = np.array(self._window.GetSize())
        if (size > last).any() or last.prod() > 1.5 * (size + _SIZE_STEP).prod():
            last = np.ceil(size / _SIZE_STEP) * _SIZE_STEP
        return int(low[0]), int(low[1]), int(last[0]), int(last[1])

    def forget(self, owner: Hashable) -> None:
        for each in self._drawn.pop(owner, {}).values():
            self._remove(each.actors)

    def close(self) -> None:
        self._window.Finalize()
        self._window.SetReadyForRendering(False)

    def _upload(self, item: Item, old: _Drawn | None) -> _Drawn:
        if old and _same_data(old.item, item):
            return old if old.item.same_as(item) else replace(old, item=item, look=None)
        parts = _parts(item)
        actors = old.actors[: len(parts)] if old else []
        self._remove(old.actors[len(parts) :] if old else [])
        while len(actors) < len(parts):
            actors.append(vtkActor())
            actors[-1].SetMapper(vtkPolyDataMapper())
            self._renderer.AddActor(actors[-1])
        textures = {image: _texture(image) for image in {p.texture for p in parts} if image}
        for part, actor in zip(parts, actors, strict=True):
            actor.GetMapper().SetInputData(_poly_data(part, item.smooth))
            texture: Any = textures[part.texture] if part.texture and part.uv is not None else None
            actor.SetTexture(texture)
        bounds = np.reshape([actor.GetMapper().GetBounds() for actor in actors], (-1, 3, 2))
        box = zip(
            bounds[..., 0].min(0, initial=np.inf),
            bounds[..., 1].max(0, initial=-np.inf),
            strict=True,
        )
        return _Drawn(item, parts, actors, np.array(list(product(*box))))

    def _remove(self, actors: list[vtkActor]) -> None:
        for actor in actors:
            self._renderer.RemoveActor(actor)


def _same_data(a: Item, b: Item) -> bool:
    same_look = a.smooth == b.smooth and (a.colour is None) == (b.colour is None)
    return a.shape is b.shape and a.colours is b.colours and same_look


def _parts(item: Item) -> list[Part]:
    shape: Shape = item.shape
    if shape.parts and item.colour is None and item.colours is None:
        parts = list(shape.parts)
    else:
        parts = [Part(shape.vertices, shape.faces, vertex_colours=item.colours)]
    return [part for part in parts if len(part.vertices)]


def _poly_data(part: Part, smooth: bool) -> pv.PolyData:
    points = part.vertices.astype(np.float32)
    if len(part.faces):
        mesh = pv.PolyData.from_regular_faces(points, part.faces, deep=True)
    else:
        mesh = pv.PolyData(points)
    if part.vertex_colours is not None:
        mesh.GetPointData().SetScalars(numpy_to_vtk(part.vertex_colours, deep=True))
    if part.uv is not None:
        mesh.GetPointData().SetTCoords(numpy_to_vtk(part.uv.astype(np.float32), deep=True))
    if not 0 < len(part.faces) <= MOST_FACES_TO_SMOOTH:
        return mesh
    normals = vtkPolyDataNormals()
    normals.SetInputData(mesh)
    normals.SetSplitting(not smooth)
    normals.SetFeatureAngle(_CREASE_DEGREES)
    normals.ConsistencyOff()  # faces wound against each other meet at a crease, which is right
    normals.Update()
    return normals.GetOutput()


def _texture(image_file: bytes) -> vtkTexture | None:
    if (image := open_texture(image_file, LARGEST_TEXTURE)) is None:
        return None
    pixels = np.asarray(image)
    texture = vtkTexture()
    grid = pv.ImageData(dimensions=(image.width, image.height, 1))
    grid.GetPointData().SetScalars(numpy_to_vtk(pixels[::-1].reshape(-1, 3), deep=True))
    texture.SetInputData(grid)
    texture.InterpolateOn()
    texture.MipmapOn()
    return texture


def _dress(drawn: _Drawn, clay: str, pixels_per_unit: float) -> None:
    item = drawn.item
    matrix = vtkMatrix4x4()
    matrix.DeepCopy(item.placement().ravel().tolist())
    plain = np.array(ImageColor.getrgb(item.colour or clay)) / 255
    for part, actor in zip(drawn.parts, drawn.actors, strict=True):
        actor.SetUserMatrix(matrix)
        surface = actor.GetProperty()
        colour = np.array(part.colour or ((1, 1, 1) if actor.GetTexture() else plain))
        surface.SetColor(colour + _BLACK * (1 - colour) ** 2 - (1 - _WHITE) * colour**4)
        surface.SetOpacity(item.opacity)
        surface.SetBackfaceCulling(item.smooth and item.opacity == 1)
        is_mesh = len(part.faces) > 0
        surface.SetAmbient(0.3)
        surface.SetDiffuse(0.85)
        surface.SetSpecular(0.16 if is_mesh else 0)
        surface.SetSpecularColor(1, 1, 1)
        surface.SetSpecularPower(28)
        surface.SetRenderPointsAsSpheres(not is_mesh and item.opacity == 1)
        if not is_mesh and item.opacity < 1:  # a haze, which is thickest where the points agree
            surface.SetPointSize(max(1.0, 0.07 * pixels_per_unit))
        elif not is_mesh:
            size = np.linalg.norm(item.placement()[:3, 0]) * np.ptp(part.vertices[:256], axis=0)
            spacing = size.max() / np.sqrt(len(part.vertices))
            surface.SetPointSize(float(np.clip(4.5 * spacing * pixels_per_unit, 1.5, 12)))
