"""The 24 rotations of the cube, as matrices and as a multiplication table."""

from itertools import permutations, product

import numpy as np


def _rotations() -> np.ndarray:
    signed = (
        np.diag(signs) @ np.eye(3, dtype=int)[list(order)]
        for order in permutations(range(3))
        for signs in product((1, -1), repeat=3)
    )
    return np.array([matrix for matrix in signed if np.linalg.det(matrix) > 0], float)


ROTATIONS = _rotations()  # (24, 3, 3); the first is the identity


def nearest_rotation(matrix: np.ndarray) -> int:
    return int(np.einsum("gij,ij->g", ROTATIONS, matrix).argmax())


# ROTATIONS[PRODUCT[a, b]] == ROTATIONS[a] @ ROTATIONS[b]
PRODUCT = np.array([[nearest_rotation(a @ b) for b in ROTATIONS] for a in ROTATIONS])
INVERSE = PRODUCT.argmin(axis=1)
YAWS = np.flatnonzero(ROTATIONS[:, 1, 1] == 1)  # the four that keep +Y up
UPS = np.vstack([np.eye(3), -np.eye(3)]) + 0.0  # +X, +Y, +Z, -X, -Y, -Z
UP_OF = (ROTATIONS[:, 1] @ UPS.T).argmax(axis=1)  # which of them each rotation takes to +Y
POSES_OF_UP = np.argsort(UP_OF, kind="stable").reshape(6, 4)


def turn_degrees(matrix: np.ndarray) -> np.ndarray:
    """The angle of each rotation in (..., 3, 3)."""
    cosine = (np.trace(matrix, axis1=-2, axis2=-1) - 1) / 2
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))


def rotate_grid(grid: np.ndarray, rotation: int) -> np.ndarray:
    """Turn grids (..., X, Y, Z) about their centre by ROTATIONS[rotation]."""
    matrix = ROTATIONS[rotation]
    first = grid.ndim - 3
    order = np.abs(matrix).argmax(axis=1)
    flipped = np.flatnonzero(matrix.sum(axis=1) < 0)
    return np.flip(grid.transpose(*range(first), *(order + first)), tuple(flipped + first))
