"""The shape that the API gives back."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from qae_studio.api.calling import PathLike, as_path, flags, public
from qae_studio.api.notebook import Tile, png
from qae_studio.errors import ArgumentError
from qae_studio.files.atomic import refuse_existing
from qae_studio.files.meshes.looks import coloured_mesh
from qae_studio.geometry.frames import Frame, declared_frame
from qae_studio.geometry.shape import Shape
from qae_studio.modalities import DEPTH, MESH

if TYPE_CHECKING:
    import trimesh


@dataclass(frozen=True, eq=False, repr=False)
class Mesh(Shape):
    """`vertices` (V, 3) and triangular `faces` (F, 3). A point cloud has no faces."""

    path: Path | None = None  # of the file that it was loaded from

    @classmethod
    def of(cls, shape: Shape, **changes: Any) -> Mesh:
        return cls(**{**_fields(shape), **changes})

    @public
    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """As a new PLY, OBJ, GLB or STL, of its vertices as they are.

        Only if it declares an up is it turned to that of a GLB, +Y, or of an STL, +Z.
        """
        from qae_studio.workflows.morph import save_mesh, upright

        flags(overwrite=overwrite)
        target = as_path("path", path)
        if self.path and target.exists() and self.path.exists() and target.samefile(self.path):
            raise ArgumentError(f"path: {target} is this shape's source, which is never changed")
        refuse_existing(target, overwrite)
        own = {".glb": "+Y", ".stl": "+Z"}.get(target.suffix.lower())
        frame = declared_frame(self) if own and self.declared_up else Frame.with_up(own)
        save_mesh(target, upright(self, frame.matrix.T))

    def to_trimesh(self) -> trimesh.Trimesh | trimesh.PointCloud:
        """A copy, with its colours but no textures. `pyvista.wrap` takes it further."""
        import trimesh

        vertices, faces, colours = coloured_mesh(self)
        if not self.is_mesh:
            return trimesh.PointCloud(vertices.copy(), colours)
        return trimesh.Trimesh(vertices.copy(), faces.copy(), vertex_colors=colours, process=False)

    def __repr__(self) -> str:
        source = f", from {self.path.name!r}" if self.path else ""
        return f"<Mesh of {len(self.vertices):,} vertices and {len(self.faces):,} faces{source}>"

    def _repr_png_(self) -> bytes:
        return png(MESH.draw(self, 320))


def bare(shape: Shape, appearance: bool) -> Shape:
    """As the workflows take it. Textures would only slow its way to a worker."""
    return Shape(**{**_fields(shape), "parts": shape.parts if appearance else ()})


def tile(surface: Shape | np.ndarray, side: int) -> Tile:
    if isinstance(surface, Shape):
        return MESH.draw(surface, side), ""
    return DEPTH.draw(surface, side), ""


def _fields(shape: Shape) -> dict[str, Any]:
    return {field.name: getattr(shape, field.name) for field in fields(Shape)}
