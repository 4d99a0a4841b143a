"""Measures shape files."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from qae_studio.errors import FileError
from qae_studio.files.discover import Source
from qae_studio.files.reading import read_shapes
from qae_studio.geometry.shape import Shape


def describe(sources: Sequence[Source]) -> Iterator[dict[str, Any]]:
    """For each file, `source` with its measures or with its `error`."""
    with closing(read_shapes((each.path for each in sources), then=_measure)) as results:
        for source, (path, result) in zip(sources, results, strict=True):
            facts = {"error": result.cause} if isinstance(result, FileError) else result
            if path.suffix.lower() == ".stl" and "error" not in facts:
                facts["declared_up"] = None  # its +Z is a custom, which no file or standard states
            yield {"source": source.name, **facts}


def _measure(shape: Shape) -> dict[str, Any]:
    return {
        "triangles": len(shape.faces),
        "area": float(shape.face_areas().sum()) if shape.is_mesh else None,
        "extents": shape.extents_with_strokes().tolist(),
        "declared_up": shape.declared_up,
    }
