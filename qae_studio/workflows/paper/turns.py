"""Misaligning shapes. Reader processes import this, so it loads no torch."""

from pathlib import Path

import numpy as np

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import ROTATIONS
from qae_studio.geometry.depth import VIEW, as_bytes, render_depth
from qae_studio.geometry.frames import Frame, declared_frame
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack, unpack
from qae_studio.geometry.planar import STEP_DEGREES, STEPS, turn_matrix
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import shell_cells
from qae_studio.workflows.paper.layouts import chance


def misalignment(name: str, in_3d: bool) -> int:
    """A member of the group, which is the same for every method and seed."""
    return int(chance("turn", name) * (len(ROTATIONS) if in_3d else STEPS))


def turned_shell(packed: bytes, member: int, resolution: int) -> bytes:
    middle = resolution - 0.5  # a shell's grid is twice as fine
    cells = (ROTATIONS[member] @ (unpack(packed) - middle) + middle).astype(np.uint8)
    return pack(cells[:, np.lexsort(cells[::-1])])


def turned_depth(shape: Shape, member: int, frame: Frame | None = None) -> np.ndarray:
    """The camera is rolled. Turning the picture instead would leave a blur that tells the angle."""
    standing = (frame or declared_frame(shape)).matrix.T
    return render_depth(shape, VIEW.T @ turn_matrix(member * STEP_DEGREES) @ VIEW @ standing).depth


def read_turned_depth(path: Path, member: int, frame: Frame | None) -> bytes:
    return pack(as_bytes(turned_depth(read_shape(path), member, frame)))


def generated_depth(kind: str, seed: int, member: int) -> bytes:
    return pack(as_bytes(turned_depth(generate(kind, seed), member)))


def generated_shell(kind: str, seed: int, resolution: int) -> bytes:
    return pack(shell_cells(generate(kind, seed), resolution))
