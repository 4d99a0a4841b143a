"""A scene's item as VTK actors."""

from dataclasses import replace

import numpy as np
import pyvista as pv
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersCore import vtkPolyDataNormals, vtkTriangleMeshPointNormals
from vtkmodules.vtkRenderingCore import vtkActor, vtkPolyDataMapper, vtkTexture

from qae_studio.geometry.shape import Part, Shape
from qae_studio.render import floor, look
from qae_studio.render.scene import Item, Projection
from qae_studio.session.preview import lighten

LARGEST_TEXTURE = 2048
MOST_FACES_TO_SMOOTH = 300_000  # beyond this the facets are smaller than a pixel
MOST_FACES_IN_A_DRAFT = 150_000


class Mesh:
    """An item's data, ready to upload. It may be made in any thread."""

    def __init__(self, item: Item, with_draft: bool = False) -> None:
        self.item = item
        self.is_bent = False  # moved in place, so that its creases are those of another shape
        parts = look.drawn_parts(item)
        self.surfaces = [_surface(part, item.smooth) for part in parts]
        self.textures = [_texture_of(part) for part in parts]
        self.draft: Mesh | None = None  # stands in for a heavy mesh while the camera moves
        if with_draft and len(item.shape.faces) > MOST_FACES_IN_A_DRAFT:
            self.draft = Mesh(_lightened(item))
        if item.shadow and parts:
            floor.shadow_points(item)  # it keeps them, and a heavy mesh's take a while

    def follow(self, item: Item) -> bool:
        """Becomes this item in place, unless its faces are other ones."""
        old = self.item
        if _build(old) != _build(item):
            return False
        moved = old.shape is not item.shape
        if moved or old.colours is not item.colours:
            for surface, part in zip(self.surfaces, look.drawn_parts(item), strict=True):
                _update(surface, part, moved)
            self.is_bent |= moved and not item.smooth
            self.draft = None
        self.item = item
        return True


class Actors:
    """One for each part of a mesh. They outlive the mesh, and so keep their compiled shaders."""

    def __init__(self, renderer: pv.Renderer) -> None:
        self._renderer = renderer
        self._actors: list[vtkActor] = []
        self._dressed_for: tuple = ()

    def show(
        self, mesh: Mesh, item: Item, palette: look.Palette, view: Projection, scale: float
    ) -> None:
        if self._dressed_for == (wanted := (mesh, item, palette, view.focal / view.distance)):
            return
        self._dressed_for = wanted
        self.keep(len(mesh.surfaces))
        matrix = pv.vtkmatrix_from_array(item.placement())
        for actor, surface, texture in zip(self._actors, mesh.surfaces, mesh.textures, strict=True):
            actor.GetMapper().SetInputData(surface)
            actor.SetTexture(texture)  # type: ignore[arg-type]
            actor.SetUserMatrix(matrix)
            is_mesh = surface.GetNumberOfPolys() > 0
            finish = actor.GetProperty()
            finish.SetColor(*look.base_colour(item, palette, texture is not None))
            finish.SetOpacity(item.opacity)
            finish.SetBackfaceCulling(item.smooth and item.opacity == 1 and not item.is_open)
            finish.SetAmbient(look.AMBIENT)
            finish.SetDiffuse(look.DIFFUSE)
            finish.SetSpecular(look.SPECULAR if is_mesh else 0)
            finish.SetSpecularColor(1, 1, 1)
            finish.SetSpecularPower(look.SHININESS)
            finish.SetRenderPointsAsSpheres(not is_mesh and item.opacity == 1)
            if not is_mesh:
                finish.SetPointSize(look.point_size(item, view, scale))

    def keep(self, count: int) -> None:
        while len(self._actors) > count:
            self._renderer.RemoveActor(self._actors.pop())
        while len(self._actors) < count:
            self._actors.append(new_actor())
            self._renderer.AddActor(self._actors[-1])


def new_actor() -> vtkActor:
    actor = vtkActor()
    actor.SetMapper(vtkPolyDataMapper())
    return actor


def texture(pixels: np.ndarray) -> vtkTexture:
    """From uint8 (rows, columns, 3 or 4). The first row is at v = 0."""
    rows, columns, channels = pixels.shape
    image = pv.ImageData(dimensions=(columns, rows, 1))
    image.GetPointData().SetScalars(numpy_to_vtk(pixels.reshape(-1, channels), deep=True))
    result = vtkTexture()
    result.SetInputData(image)
    result.InterpolateOn()
    return result


def effort(item: Item) -> int:
    """What making its Mesh costs, counted in faces with creases."""
    shape = item.shape
    images = {part.texture for part in shape.parts if part.texture}
    faces = 3 * len(shape.vertices) if shape.cell_size else len(shape.faces)
    return faces // (4 if item.smooth else 1) + sum(map(len, images)) // 4


def _build(item: Item) -> tuple:
    """Equal for items that differ only in what can be changed in place."""
    shape = item.shape
    parts = [
        (id(p.faces), id(p.uv), id(p.texture), len(p.vertices), p.colour, p.vertex_colours is None)
        for p in shape.parts
    ]
    faces = id(shape) if shape.cell_size else id(shape.faces)
    paint = item.colour is None, item.colours is None
    return faces, len(shape.vertices), parts, item.smooth, paint


def _surface(part: Part, smooth: bool) -> vtkPolyData:
    points = part.vertices.astype(np.float32)
    if len(part.faces):
        mesh = pv.PolyData.from_regular_faces(points, part.faces, deep=True)
    else:
        mesh = pv.PolyData(points)
    data = mesh.GetPointData()
    if part.vertex_colours is not None:
        data.SetScalars(numpy_to_vtk(part.vertex_colours, deep=True))
    if part.uv is not None:
        data.SetTCoords(numpy_to_vtk(part.uv.astype(np.float32), deep=True))
    if smooth and len(part.faces):
        _set_normals(mesh)
    elif 0 < len(part.faces) <= MOST_FACES_TO_SMOOTH:
        # A crease splits its vertices, and each copy remembers which one it was.
        origins = numpy_to_vtk(np.arange(len(points), dtype=np.int32), deep=True)
        origins.SetName("origins")
        data.AddArray(origins)
        normals = vtkPolyDataNormals()
        normals.SetInputData(mesh)
        normals.SetFeatureAngle(look.CREASE_DEGREES)
        normals.ConsistencyOff()  # faces wound against each other meet at a crease, which is right
        normals.Update()
        return normals.GetOutput()
    return mesh


def _update(surface: vtkPolyData, part: Part, moved: bool) -> None:
    data = surface.GetPointData()
    split = data.GetArray("origins")
    origins = slice(None) if split is None else vtk_to_numpy(split)
    if part.vertex_colours is not None:
        data.SetScalars(numpy_to_vtk(part.vertex_colours[origins], deep=True))
    if moved:
        points = part.vertices[origins].astype(np.float32)
        surface.GetPoints().SetData(numpy_to_vtk(points, deep=True))
        if data.GetNormals() is not None:
            _set_normals(surface)
    surface.Modified()


def _set_normals(surface: vtkPolyData) -> None:
    surface.GetPointData().SetNormals(None)  # or the filter would hand them back
    normals = vtkTriangleMeshPointNormals()
    normals.SetInputData(surface)
    normals.Update()
    surface.GetPointData().SetNormals(normals.GetOutput().GetPointData().GetNormals())


def _texture_of(part: Part) -> vtkTexture | None:
    image = look.open_texture(part.texture, LARGEST_TEXTURE) if part.texture else None
    if image is None:
        return None
    result = texture(np.asarray(image)[::-1])
    result.MipmapOn()
    return result


def _lightened(item: Item) -> Item:
    shape = Shape(item.shape.vertices, item.shape.faces, parts=tuple(look.drawn_parts(item)))
    box = np.diag([*[shape.extents().max()] * 3, 1.0])  # `lighten` works in the unit cube
    box[:3, 3] = shape.bounds().mean(axis=0)
    light = lighten(shape.moved(np.linalg.inv(box))).moved(box)
    return replace(item, shape=light, colours=None, shadow=False)
