"""From a graph of nodes that place meshes, to one shape."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

import numpy as np

from qae_studio.files.meshes import detail
from qae_studio.files.meshes.limits import (
    MAX_NODE_DEPTH,
    MAX_PLACEMENTS,
    Refusal,
    check_counts,
    check_limit,
)
from qae_studio.files.meshes.patching import transform
from qae_studio.geometry.shape import Part, Shape

Node = TypeVar("Node", bound=Hashable)
Placed = tuple[Shape, np.ndarray]  # a mesh, and the (K, 4, 4) matrices of its instances

ONCE = np.eye(4)[None]
NO_FACES = np.empty((0, 3), np.int32)


def translation(offset: np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def scaling(factors: np.ndarray) -> np.ndarray:
    return np.diag([*factors, 1.0])


def rotation(axis: np.ndarray, degrees: float) -> np.ndarray:
    matrix, length = np.eye(4), np.linalg.norm(axis)
    if degrees and length:
        x, y, z = axis / length
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
        if degrees % 90 == 0:
            sine, cosine = round(sine), round(cosine)
        matrix[:3, :3] += sine * cross + (1 - cosine) * cross @ cross
    return matrix


def world_matrices(
    root: Node, links: Callable[[Node], Iterable[tuple[Node, np.ndarray]]]
) -> dict[Node, np.ndarray]:
    """(K, 4, 4) for each node that is reached, one matrix for each way to reach it.

    `links` gives a node's children with their matrices. It is asked once for each node, and
    after one of its parents.
    """
    parents: dict[Node, list[tuple[Node, np.ndarray]]] = {root: []}
    reached = [root]
    for node in reached:
        for child, matrix in links(node):
            if child not in parents:
                reached.append(child)
            parents.setdefault(child, []).append((node, matrix))
    graph = {node: [parent for parent, _ in above] for node, above in parents.items()}
    try:
        order = list(TopologicalSorter(graph).static_order())[1:]
    except CycleError:
        raise Refusal("a node contains itself") from None

    depths, ways, total = {root: 0}, {root: 1}, 0
    for node in order:
        depths[node] = 1 + max(depths[parent] for parent in graph[node])
        ways[node] = sum(ways[parent] for parent in graph[node])
        total += ways[node]
        check_limit(depths[node], MAX_NODE_DEPTH, "levels of nodes")
        check_limit(total, MAX_PLACEMENTS, "nodes, counting every instance")
    worlds = {root: ONCE}
    for node in order:
        worlds[node] = np.concatenate([worlds[parent] @ matrix for parent, matrix in parents[node]])
    return {node: worlds[node] for node in reached}


def skinned(
    vertices: np.ndarray,
    influences: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]],
    matrices: np.ndarray,
) -> np.ndarray:
    """Blends the joints' (J, 4, 4) matrices. Influences are arrays of (vertex, joint, weight)."""
    blended, totals = np.zeros_like(vertices), np.zeros(len(vertices))
    for vertex, joint, weight in influences:
        vertex, joint, weight = vertex[weight > 0], joint[weight > 0], weight[weight > 0]
        totals += np.bincount(vertex, weight, len(vertices))
        points = vertices[vertex]
        for axis in range(3):
            rows = matrices[joint, axis]
            moved = np.einsum("ij,ij->i", rows[:, :3], points) + rows[:, 3]
            blended[:, axis] += np.bincount(vertex, weight * moved, len(vertices))
    loose = totals == 0
    blended[loose], totals[loose] = transform(vertices[loose], matrices[0]), 1
    return blended / totals[:, None]


def named(shape: Shape, names: list[str], stacks: list[np.ndarray]) -> Iterator[Placed]:
    """A mesh under the matrices of each object that shows it; for drawing, under all at once."""
    if not detail.is_wanted():
        yield shape, np.concatenate(stacks)
        return
    parts = shape.parts or [Part(shape.vertices, shape.faces)]
    for name, matrices in zip(names, stacks, strict=True):
        yield replace(shape, parts=tuple(replace(part, name=name) for part in parts)), matrices


def assemble(placed: Iterable[Placed], declared_up: str, unit: float | None = None) -> Shape:
    """Every instance of every mesh. Beside faces, points and lines are only strokes."""
    pieces, vertex_count, face_count = [], 0, 0
    for shape, matrices in placed:
        vertex_count += len(shape.vertices) * len(matrices)
        face_count += len(shape.faces) * len(matrices)
        check_counts(vertices=vertex_count, triangles=face_count)
        pieces.append((shape, matrices))
    stroked = [
        (Shape(each.strokes), matrices) for each, matrices in pieces if each.strokes is not None
    ]
    strokes = _joined(stroked)[0] if stroked and face_count else None
    pieces = [piece for piece in pieces if piece[0].is_mesh] or pieces
    vertices, faces = _joined(pieces)
    parts = _joined_parts(pieces) if any(shape.parts for shape, _ in pieces) else ()
    return Shape(vertices, faces, declared_up, parts=parts, strokes=strokes, unit=unit)


def _joined(
    pieces: list[Placed] | list[tuple[Part, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    vertices = np.empty((sum(len(mesh.vertices) * len(each) for mesh, each in pieces), 3))
    faces = np.empty((sum(len(mesh.faces) * len(each) for mesh, each in pieces), 3), np.int32)
    vertex_start = face_start = 0
    for mesh, matrices in pieces:
        count, size = len(matrices), len(mesh.vertices)
        points = vertices[vertex_start : vertex_start + count * size].reshape(count, size, 3)
        triangles = faces[face_start : face_start + count * len(mesh.faces)]
        triangles = triangles.reshape(count, len(mesh.faces), 3)
        triangles[:] = mesh.faces
        if count == 1 and np.array_equal(matrices, ONCE):
            points[:] = mesh.vertices
        else:
            linear = np.ascontiguousarray(matrices[:, :3, :3].swapaxes(1, 2))
            np.matmul(mesh.vertices.astype(float, copy=False), linear, out=points)
            points += matrices[:, None, :3, 3]
            mirrored = np.linalg.det(linear) < 0
            triangles[mirrored] = mesh.faces[:, ::-1]  # so that they still face outward
        if vertex_start or count > 1:
            triangles += (vertex_start + size * np.arange(count, dtype=np.int32))[:, None, None]
        vertex_start, face_start = vertex_start + count * size, face_start + count * len(mesh.faces)
    return vertices, faces


def _joined_parts(pieces: list[Placed]) -> tuple[Part, ...]:
    """One part for each look, however many nodes wear it: each is a draw call."""
    alike = defaultdict(list)
    for shape, matrices in pieces:
        for part in shape.parts or [Part(shape.vertices, shape.faces)]:
            lacks = (each is None for each in (part.vertex_colours, part.uv, part.normals))
            alike[part.colour, part.texture, part.name, part.finish, *lacks].append(
                (part, matrices)
            )

    def repeated(members: list[tuple[Part, np.ndarray]], name: str) -> np.ndarray | None:
        if getattr(members[0][0], name) is None:
            return None
        return np.concatenate(
            [np.tile(getattr(part, name), (len(matrices), 1)) for part, matrices in members]
        )

    parts = []
    for members in alike.values():
        vertices, faces = _joined(members)
        uv, colours = repeated(members, "uv"), repeated(members, "vertex_colours")
        part = replace(members[0][0], vertices=vertices, faces=faces, uv=uv, vertex_colours=colours)
        if part.normals is not None:
            turned = (
                np.asarray(each.normals) @ np.linalg.pinv(m[:, :3, :3]) for each, m in members
            )
            part = replace(part, normals=np.concatenate([each.reshape(-1, 3) for each in turned]))
        parts.append(part)
    return tuple(parts)
