"""From shapes to latent codes, and back."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qae_studio.api.calling import flags, numbers, own_torch_state, public, text, warn, whole
from qae_studio.api.meshes import Mesh, tile
from qae_studio.api.models import Device, ModelLike, model_for
from qae_studio.api.notebook import Gallery
from qae_studio.api.shapes import ShapeLike, Shapes, all_inputs, mesh_of, one_input
from qae_studio.errors import ArgumentError, FileError
from qae_studio.geometry.shape import Shape
from qae_studio.inference.surfaces import SurfaceDecoder
from qae_studio.modalities import modality_for
from qae_studio.workflows.codes import encode_all
from qae_studio.workflows.inputs import files_of

_MOST_STEPS = 1000


@public
@own_torch_state()
def encode(
    shapes: Shapes, *, model: ModelLike = None, category: str | None = None, device: Device = "auto"
) -> np.ndarray:
    """The codes (N, D) of shapes in any poses. `find` names a folder's rows.

    A file that cannot be read raises, since its row would be missing. `tabulate` goes on.
    """
    inputs = all_inputs("shapes", shapes)
    opened = model_for(model, device, inputs, to_pose=False)
    codes = np.empty((len(inputs), opened.network.architecture.latent_size), np.float32)
    for index, each in enumerate(encode_all(opened, inputs, text("category", category))):
        if isinstance(each, FileError):
            each.add_note("qae_studio.tabulate leaves out the files that cannot be read.")
            raise each
        codes[index] = each.code
    return codes


@public
@own_torch_state()
def decode(code: ArrayLike, *, model: ModelLike = None, device: Device = "auto") -> Mesh | Any:
    """The Mesh of a code (D,), in the unit cube about the origin; a list for codes (N, D).

    A model of depth maps gives arrays (64, 64).
    """
    opened, codes = model_for(model, device, to_pose=False), numbers("code", code)
    size = opened.network.architecture.latent_size
    if codes.ndim not in (1, 2) or codes.shape[-1] != size:
        raise ArgumentError(
            f"code must have the shape ({size},) or (N, {size}) for this model, not {codes.shape}"
        )
    is_solid = modality_for(opened.representation).is_solid
    decoder = SurfaceDecoder(opened).surface if is_solid else SurfaceDecoder(opened).grid
    decoded = [_plain(decoder(each)) for each in np.atleast_2d(codes)]
    return decoded[0] if codes.ndim == 1 else Gallery(decoded, tile)


@public
@own_torch_state()
def interpolate(
    a: ShapeLike,
    b: ShapeLike,
    steps: int = 9,
    *,
    morph: bool = False,
    model: ModelLike = None,
    category: str | None = None,
    device: Device = "auto",
) -> list[Mesh]:
    """The shapes from `a` to `b` inclusive, whatever their poses: +Y up, in the unit cube.

    They are the decoder's or, with `morph`, the real meshes bending into one another.
    """
    from qae_studio.workflows.morph import morph_steps

    steps, category = whole("steps", steps, 2, _MOST_STEPS), text("category", category)
    flags(morph=morph)
    ends = [one_input("a", a, morph), one_input("b", b, morph)]
    # As on the command line, an image that is named is no texture.
    images = [end for end in ends if not modality_for("voxels").owns(*files_of([end]))]
    opened = model_for(model, device, images, to_pose=morph)
    modality = modality_for(opened.representation, files_of(images))
    if morph and not modality.is_solid:
        raise ArgumentError("morph=True is for meshes, not for depth maps or their models")
    if morph:
        surfaces = morph_steps(mesh_of(ends[0]), mesh_of(ends[1]), steps, opened, category)
        return Gallery(map(_plain, surfaces), tile)
    grids = []
    for end in ends:
        sample = modality.of_mesh(end.shape) if end.shape else modality.read(*files_of([end]))
        if not opened.settings.has_poses:
            grids.append(modality.grid(opened, modality.turned(sample, np.eye(3)), np.eye(3)))
            continue
        pose = modality.find_pose(opened, sample, category)
        if pose.category is None:
            warn(
                f"{end.label}: the model does not know this kind of shape, and will decode it badly"
            )
        grids.append(modality.grid(opened, sample, pose.rotation))
    return Gallery(map(_plain, modality.between(opened, grids).surfaces(steps)), tile)


def _plain(surface: Shape | np.ndarray) -> Any:
    return Mesh.of(surface, declared_up="+Y") if isinstance(surface, Shape) else surface
