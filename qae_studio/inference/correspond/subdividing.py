"""The same surface in smaller triangles, so that it can bend, or hold a colour at every place."""

from dataclasses import replace

import numpy as np

from qae_studio.geometry.cubes import skin
from qae_studio.geometry.shape import Part, Shape

_LIMITS = (*(0.5 ** np.arange(1, 6, 0.5)), 0.02, 0.02)  # of an edge, by the longest side
_MOST_NEW_FACES = 60_000


def subdivided(shape: Shape, most_faces: int | None = None) -> Shape:
    """Edges are halved down to a fiftieth of its size, up to `most_faces` or else 60,000 more.

    Colours and textures stay. If it has parts, its vertices are theirs, one part after another.
    """
    shape = skin(shape)
    parts = shape.parts or (Part(shape.vertices, shape.faces),)
    rows = [_rows(part, number) for number, part in enumerate(parts)]
    table, faces = np.vstack(rows), joined_faces(parts)
    most, size = most_faces or len(faces) + _MOST_NEW_FACES, shape.extents().max()
    for limit in _LIMITS:
        corners = table[:, :3][faces]
        lengths = np.linalg.norm(corners - np.roll(corners, -1, axis=1), axis=2)
        long = lengths > limit * size
        if len(faces) + long.sum() > most:
            break
        table, faces = _halved(table, faces, lengths * long)

    order = table[:, -1].argsort(kind="stable")
    table, faces = table[order], order.argsort()[faces]
    faces = faces[table[faces[:, 0], -1].argsort(kind="stable")]
    numbers = np.arange(len(parts) + 1)
    starts = np.searchsorted(table[:, -1], numbers)
    first_faces = np.searchsorted(table[faces[:, 0], -1], numbers)
    pieces = tuple(
        _part(part, table[starts[n] : starts[n + 1]], own - starts[n])
        for n, (part, own) in enumerate(zip(parts, np.split(faces, first_faces[1:-1]), strict=True))
    )
    vertices = table[:, :3].copy()
    return replace(
        shape, vertices=vertices, faces=faces, parts=shape.parts and pieces, normals=None
    )


def joined_faces(parts: tuple[Part, ...]) -> np.ndarray:
    """Their faces, once their vertices are laid end to end."""
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    return np.vstack([part.faces + start for part, start in zip(parts, starts, strict=False)])


def _rows(part: Part, number: int) -> np.ndarray:
    """(V, 9): each vertex's place, colour, texture coordinates and part."""
    rows = np.zeros((len(part.vertices), 9))
    rows[:, :3], rows[:, 8] = part.vertices, number
    rows[:, 3:6] = 0 if part.vertex_colours is None else part.vertex_colours
    rows[:, 6:8] = 0 if part.uv is None else part.uv
    return rows


def _part(original: Part, rows: np.ndarray, faces: np.ndarray) -> Part:
    colours = None if original.vertex_colours is None else np.rint(rows[:, 3:6]).astype(np.uint8)
    uv = None if original.uv is None else rows[:, 6:8].copy()
    return Part(rows[:, :3].copy(), faces, original.colour, colours, uv, original.texture)


def _halved(
    table: np.ndarray, faces: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Splits each side whose length is not given as 0. Both its faces do, so no crack opens."""
    ends = np.sort(np.stack([faces, np.roll(faces, -1, axis=1)])[:, lengths > 0], axis=0)
    edges, which = np.unique(ends[0].astype(np.int64) * len(table) + ends[1], return_inverse=True)
    middles = np.zeros(faces.shape, int)
    middles[lengths > 0] = len(table) + which
    table = np.vstack([table, table[np.stack(np.divmod(edges, len(table)))].mean(axis=0)])
    done = []
    while len(faces):
        marked = lengths.any(axis=1)
        done.append(faces[~marked])
        longest_first = (lengths[marked].argmax(axis=1)[:, None] + np.arange(3)) % 3
        (a, b, c), (m, bc, ca), (_, second, third) = (
            np.take_along_axis(each[marked], longest_first, axis=1).T
            for each in (faces, middles, lengths)
        )
        no = np.zeros_like(m)
        faces = np.block([[np.c_[a, m, c]], [np.c_[m, b, c]]])
        middles = np.block([[np.c_[no, no, ca]], [np.c_[no, bc, no]]])
        lengths = np.block([[np.c_[no, no, third]], [np.c_[no, second, no]]])
    return table, np.vstack([faces, *done])
