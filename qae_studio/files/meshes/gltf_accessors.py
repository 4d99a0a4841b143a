"""Gives a glTF file's accessors new values: where they lie, unless something else reads them."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from qae_studio.files.meshes.baking import CannotBake
from qae_studio.files.meshes.gltf_data import COMPONENTS, GltfFile, Json

_FLOAT, _VERTICES = 5126, 34962
_OF_VERTICES = ("POSITION", "NORMAL", "TANGENT")


class Rewrite(NamedTuple):
    """`apply` takes and gives (N, width) values. Rewrites with one key are the same."""

    key: Hashable
    apply: Callable[[np.ndarray], np.ndarray]


class Accessors:
    def __init__(self, document: GltfFile, content: Json) -> None:
        """`content` is the copy's JSON, and is changed; the document is not."""
        self.document, self.content = document, content
        self.buffers: dict[int, bytearray] = {}  # those that differ in the copy
        self._rewrites: dict[Hashable, Rewrite] = {}
        self._uses: dict[int, dict[Hashable, list[tuple[Json, str]]]] = defaultdict(dict)
        self._appended: list[tuple[Json, np.ndarray, bool]] = []

    def use(self, holder: Json, name: str, rewrite: Rewrite | None) -> None:
        """`holder[name]` is an accessor. Uses that need it unchanged must be named too."""
        if rewrite:
            self._rewrites[rewrite.key] = rewrite
        self._uses[holder[name]].setdefault(rewrite and rewrite.key, []).append((holder, name))

    def add(self, described: Json, values: np.ndarray, *, of_vertices: bool = False) -> int:
        self.content["accessors"].append(described)
        self._appended.append((described, values, of_vertices))
        return len(self.content["accessors"]) - 1

    def write(self) -> None:
        in_place = self._writable()
        for index, uses in self._uses.items():
            described = self.content["accessors"][index]
            for number, key in enumerate(key for key in uses if key is not None):
                values = self._rewritten(index, self._rewrites[key])
                if number == 0 and index in in_place:
                    self._store(described, values)
                    _set_bounds(described, values)
                    continue
                own = {k: v for k, v in described.items() if k not in ("byteOffset", "sparse")}
                _set_bounds(own, values)
                of_vertices = any(name in _OF_VERTICES for _, name in uses[key])
                if number == 0 and None not in uses:
                    self.content["accessors"][index] = own
                    self._appended.append((own, values, of_vertices))
                else:
                    added = self.add(own, values, of_vertices=of_vertices)
                    for holder, name in uses[key]:
                        holder[name] = added
        for each in self._appended:
            self._append(*each)

    def _rewritten(self, index: int, rewrite: Rewrite) -> np.ndarray:
        stored = self.document.accessor(index)
        self.document.allowance.spend(stored.nbytes)
        values = rewrite.apply(self.document.real(index).astype(float))
        if self.document.get("accessors", index)["componentType"] == _FLOAT:
            return np.where(np.isfinite(values), values + 0.0, stored).astype(stored.dtype)
        bounds = np.iinfo(stored.dtype)
        steps = values * (
            bounds.max if self.document.get("accessors", index).get("normalized") else 1
        )
        whole = steps.round()
        if (
            np.abs(steps - whole).max() > 0.01
            or whole.min() < bounds.min
            or whole.max() > bounds.max
        ):
            raise CannotBake("its numbers are quantised, and would have to be rounded again")
        return whole.astype(stored.dtype)

    def _places(self, described: Json) -> list[tuple[Json, int]]:
        """Where its values lie, and how many: all of them, then the sparse ones."""
        sparse = described.get("sparse")
        dense = [(described, described["count"])] if "bufferView" in described else []
        return dense + ([(sparse["values"], sparse["count"])] if sparse else [])

    def _bytes(self, described: Json, place: Json, count: int, of: Any) -> np.ndarray:
        """(count, size): the part of `of(buffer)` that stands for these values' bytes."""
        view = self.document.get("bufferViews", place["bufferView"])
        size = self.document.element_size(described)
        whole = of(view["buffer"])
        start = view.get("byteOffset", 0) + place.get("byteOffset", 0)
        steps = ((view.get("byteStride") or size) * whole.itemsize, whole.itemsize)
        self.document.allowance.spend(count * size)
        return np.ndarray((count, size), whole.dtype, whole.data, start * whole.itemsize, steps)

    def _writable(self) -> set[int]:
        """Accessors may overlap. Each marks its bytes with its rewrite, the unchanged ones last."""
        marks: dict[int, np.ndarray] = {}
        numbers = {key: number for number, key in enumerate(self._rewrites, 1)}

        def marks_of(buffer: int) -> np.ndarray:
            if buffer not in marks:
                size = len(self.document.buffer(buffer))
                marks[buffer] = np.zeros(size, np.min_scalar_type(len(numbers)))
            return marks[buffer]

        def spans(index: int) -> list[np.ndarray]:
            described = self.document.get("accessors", index)
            return [self._bytes(described, *each, marks_of) for each in self._places(described)]

        wanted = {
            i: numbers[next(iter(uses))] for i, uses in self._uses.items() if None not in uses
        }
        others = [i for i in range(len(self.document.json["accessors"])) if i not in wanted]
        for index in [*wanted, *others]:
            for span in spans(index):
                span[:] = wanted.get(index, 0)
        return {
            index
            for index, mark in wanted.items()
            if all((span == mark).all() for span in spans(index)) and self._has_room(index)
        }

    def _has_room(self, index: int) -> bool:
        """Without a view, it is zeros but for its sparse values, and must stay so."""
        if "bufferView" in self.document.get("accessors", index):
            return True
        zero = np.zeros((1, self.document.accessor(index).shape[1]))
        return not self._rewrites[next(iter(self._uses[index]))].apply(zero).any()

    def _buffer(self, index: int) -> bytearray:
        if index not in self.buffers:
            self.buffers[index] = bytearray(self.document.buffer(index).data)
        return self.buffers[index]

    def _store(self, described: Json, values: np.ndarray) -> None:
        def bytes_of(buffer: int) -> np.ndarray:
            return np.frombuffer(self._buffer(buffer), np.uint8)

        rows = np.ascontiguousarray(values).view(np.uint8)
        is_dense = np.ones(len(rows), bool)
        if sparse := described.get("sparse"):
            picked = self.document.sparse_rows(sparse)
            self._bytes(described, sparse["values"], len(picked), bytes_of)[:] = rows[picked]
            is_dense[picked] = False  # another accessor may read what lies under them
        if "bufferView" in described:
            self._bytes(described, described, len(rows), bytes_of)[is_dense] = rows[is_dense]

    def _append(self, described: Json, values: np.ndarray, of_vertices: bool) -> None:
        rows = np.ascontiguousarray(values, COMPONENTS[described["componentType"]]).view(np.uint8)
        data, view = self._buffer(0), {"buffer": 0}
        if of_vertices:
            rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
            view |= {"byteStride": rows.shape[1], "target": _VERTICES}
        data += bytes(-len(data) % 4)
        self.content["bufferViews"].append(
            view | {"byteOffset": len(data), "byteLength": rows.size}
        )
        data += rows.tobytes()
        described["bufferView"] = len(self.content["bufferViews"]) - 1
        self.content["buffers"][0]["byteLength"] = len(data)


def _set_bounds(described: Json, values: np.ndarray) -> None:
    for name, pick in (("min", np.min), ("max", np.max)):
        if name in described:
            described[name] = pick(values, axis=0).tolist()
