"""From a file's materials and colours to the parts that the window draws, and back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qae_studio.files.meshes import detail
from qae_studio.geometry.shape import Finish, Part, Shape

Colour = tuple[float, float, float]
_PLAIN = (200, 200, 200)


class Look(NamedTuple):
    colour: Colour | None = None  # sRGB
    texture: bytes | None = None
    finish: Finish = Finish()
    name: str = ""  # of the object that wears it


class Attribute(NamedTuple):
    """A table of values, and (F, 3) rows of it for the corners of each triangle."""

    values: np.ndarray
    rows: np.ndarray

    def of(self, faces: np.ndarray | slice) -> "Attribute":
        return Attribute(self.values, self.rows[faces])

    def without_repeats(self) -> "Attribute":
        """A table with a row for every corner would split every vertex."""
        if not self.is_whole():
            return self
        values, rows = np.unique(self.values, axis=0, return_inverse=True)
        return Attribute(values, rows.ravel()[self.rows])

    def is_whole(self) -> bool:
        return bool(self.rows.size and self.rows.min() >= 0 and self.rows.max() < len(self.values))


def finish(name: str, opacity: float, uses_alpha: bool = False) -> Finish:
    """Drawing has no use for it, and fewer parts without it. No opacity is an exporter's slip."""
    opacity = float(opacity) if 0 < opacity < 1 else 1.0
    return Finish(name, opacity, uses_alpha) if detail.is_wanted() else Finish()


def posed_normals(
    normals: Attribute | None, rest: np.ndarray, posed: np.ndarray
) -> Attribute | None:
    """They hold for a mesh under bones or morphs only if those move it as a whole."""
    if normals is None or np.may_share_memory(rest, posed) or np.array_equal(rest, posed):
        return normals
    rest, posed = rest - rest.mean(axis=0), posed - posed.mean(axis=0)
    linear, _, rank, _ = np.linalg.lstsq(rest, posed, rcond=1e-9)
    if rank < 3 or np.abs(rest @ linear - posed).max() > 1e-3 * np.abs(posed).max():
        detail.leave_out(["the normals of a deformed mesh"])
        return None
    return normals._replace(values=normals.values @ np.linalg.pinv(linear).T)


def as_colour(values: np.ndarray | list[float]) -> Colour | None:
    if len(values) < 3:
        return None
    red, green, blue = np.clip(np.nan_to_num(values[:3]), 0.0, 1.0).tolist()
    return red, green, blue


def to_srgb(linear: np.ndarray) -> np.ndarray:
    linear = np.clip(linear, 0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def colour_bytes(values: np.ndarray, full: float | None = None) -> np.ndarray:
    """uint8 colours. Without `full`, values are in 0..1 unless some go well past it."""
    values = np.nan_to_num(values.astype(np.float32))
    full = full or (255 if values.max(initial=0) >= 2 else 1)
    return np.clip(values * (255 / full) + 0.5, 0, 255).astype(np.uint8)


def per_face(values: np.ndarray, owner: np.ndarray) -> Attribute:
    return Attribute(values, np.repeat(owner[:, None], 3, axis=1))


def make_part(
    vertices: np.ndarray,
    faces: np.ndarray,
    look: Look,
    uv: Attribute | None = None,
    colours: Attribute | None = None,
    normals: Attribute | None = None,
) -> Part:
    """Keeps the vertices that these faces use, split where their corners differ.

    An attribute that does not cover every corner is dropped: it must not cost the shape.
    """
    if not (uv and (look.texture or detail.is_wanted()) and uv.is_whole()):
        uv = None
    texture = look.texture if uv else None
    if look.texture and not uv:
        detail.leave_out(["a texture on faces that lack coordinates for it"])
    if not (colours and colours.is_whole()):
        colours = None
    elif (look.colour or look.texture) and (texture or colours.values.min() == 255):
        if colours.values.min() < 255:
            detail.leave_out(["vertex colours beside a texture"])
        colours = None  # exporters add a white layer; and a texture says more than a tint
    if normals and not normals.is_whole():  # those that are lacking have no length
        known = (normals.rows >= 0) & (normals.rows < len(normals.values))
        rows = np.where(known, normals.rows, len(normals.values))
        normals = Attribute(np.vstack([normals.values, [0, 0, 0]]), rows) if known.any() else None
    _, corners, inverse = np.unique(faces.ravel(), return_index=True, return_inverse=True)
    for attribute in (uv, colours, normals):
        if attribute and not np.array_equal(attribute.rows, faces):
            keys = inverse * len(attribute.values) + attribute.rows.ravel()
            _, corners, inverse = np.unique(keys, return_index=True, return_inverse=True)

    def picked(attribute: Attribute | None) -> np.ndarray | None:
        return (
            np.nan_to_num(attribute.values[attribute.rows.ravel()[corners]]) if attribute else None
        )

    return Part(
        vertices[faces.ravel()[corners]],
        inverse.reshape(-1, 3).astype(np.int32),
        colour=None if texture or colours else look.colour,
        vertex_colours=picked(colours),
        uv=picked(uv),
        texture=texture,
        normals=picked(normals),
        name=look.name,
        finish=look.finish,
    )


def split_parts(
    vertices: np.ndarray,
    faces: np.ndarray,
    materials: np.ndarray,
    looks: list[Look],
    *attributes: Attribute | None,
) -> tuple[Part, ...]:
    """One part for each look. `materials` gives each face's; one out of range is plain.

    The attributes are those of `make_part`.
    """
    distinct = {look: index for index, look in enumerate(dict.fromkeys([Look(), *looks]))}
    table = np.array([*(distinct[look] for look in looks), 0])
    chosen = table[np.where((materials >= 0) & (materials < len(looks)), materials, -1)]
    if not (chosen.any() or any(attributes[1:]) or detail.is_wanted()):
        return ()
    by_index = list(distinct)
    return tuple(
        make_part(vertices, faces[some], by_index[index], *(a and a.of(some) for a in attributes))
        for index, some in groups(chosen)
    )


def groups(labels: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each label, and where it occurs."""
    order = np.argsort(labels, kind="stable")
    values, firsts = np.unique(labels[order], return_index=True)
    return zip(values.tolist(), np.split(order, firsts)[1:], strict=True)


def coloured_mesh(shape: Shape) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Vertices, faces, and uint8 vertex colours if the shape's parts have any."""
    parts = shape.parts
    if all(part.colour is None and part.vertex_colours is None for part in parts):
        return shape.vertices, shape.faces, None
    offsets = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    return (
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.faces + offset for part, offset in zip(parts, offsets, strict=True)]),
        np.concatenate([_vertex_colours(part) for part in parts]),
    )


def _vertex_colours(part: Part) -> np.ndarray:
    if part.vertex_colours is not None:
        return part.vertex_colours
    colour = _PLAIN if part.colour is None else colour_bytes(np.array(part.colour), 1)
    return np.tile(np.array(colour, np.uint8), (len(part.vertices), 1))
