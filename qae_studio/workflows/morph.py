"""The morph between two real shapes, whatever their poses, in the frame of the decoder's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qae_studio.errors import UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cubes import skin
from qae_studio.geometry.pose import Pose
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond.colouring import baked
from qae_studio.inference.correspond.facing import face_alike
from qae_studio.inference.correspond.morphing import Morph, fit_morph
from qae_studio.modalities import MESH

if TYPE_CHECKING:
    from qae_studio.learning.model import Model

SERIES = (None, 0, 1)  # the morph in its own colours, then the model's and the plain autoencoder's


def morph_steps(
    first: Shape,
    second: Shape,
    steps: int = 9,
    model: Model | None = None,
    category: str | None = None,
) -> list[Shape]:
    """From the first to the second inclusive: +Y up, +Z front, in the unit cube about the origin.

    They have the colours that the shapes were read with. The model only finds the poses.
    """
    from qae_studio.inference.models import open_model

    if steps < 2:
        raise UsageError("there must be at least two steps, one for each end")
    model = model or open_model()
    poses = [MESH.find_pose(model, shape, category) for shape in (first, second)]
    return Morphing.between((first, second), poses).for_files().surfaces(steps)


@dataclass(frozen=True, eq=False)
class Morphing:
    """A morph that is asked for its shapes as a decoder's interpolation is."""

    morph: Morph

    @classmethod
    def between(cls, shapes: Sequence[Shape], poses: Sequence[Pose]) -> Morphing:
        return cls(fit_morph(*map(upright, shapes, face_alike(shapes, poses))))

    def surface(self, share: float) -> Shape:
        return self.morph.frame(share, unit=True)

    def surfaces(self, steps: int) -> list[Shape]:
        return [self.surface(share) for share in np.linspace(0, 1, steps)]

    def for_files(self) -> Morphing:
        return Morphing(self.morph.in_true_colours())


def upright(shape: Shape, rotation: np.ndarray) -> Shape:
    """Without what its file declares, which is no longer so."""
    turned = skin(shape).moved(rotation)
    return Shape(turned.vertices, turned.faces, parts=turned.parts)


def save_mesh(path: Path, shape: Shape) -> None:
    """With its textures in a GLB, and with colours at the vertices in a PLY or an OBJ."""
    suffix = path.suffix.lower()
    if suffix != ".stl":
        write_atomic(path, encode_mesh(shape if suffix == ".glb" else baked(shape), suffix))
    elif shape.is_mesh:
        MESH.save(path, shape)
    else:
        raise UsageError(f"{path}: STL cannot hold a point cloud; save it as PLY")
