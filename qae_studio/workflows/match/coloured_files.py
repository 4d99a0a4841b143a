"""Meshes that are written with the colours or the regions that were carried to them."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qae_studio.files.landmarks_project import REGION_COLOURS, Stroke
from qae_studio.files.meshes import encode_mesh, read_shape
from qae_studio.files.table import as_text
from qae_studio.geometry.shape import Part
from qae_studio.inference.correspond import Standing, link
from qae_studio.inference.correspond.carrying import POOR
from qae_studio.workflows.match import colouring
from qae_studio.workflows.match.solids import Stance

REGIONS_TABLE = "regions.csv"


class Coloured(NamedTuple):
    ply: bytes  # in the coordinates of the file that it was made from
    regions: dict[int, tuple[float, float]]  # by number: its share of the area, and mean quality


def coloured_file(
    path: Path, stance: Stance, anchors: Mapping[Path, Standing], strokes: Sequence[Stroke] | None
) -> Coloured:
    """For a reader process. With no `strokes`, the colours are the ramp of the only anchor."""
    target = stance.of(read_shape(path))
    mesh = colouring.fine_mesh(target)
    traces = {
        other: colouring.trace(target if other == path else link(source, target), mesh)
        for other, source in anchors.items()
    }
    regions = {}
    if strokes is None:
        colours = colouring.ramp_colours(*traces.values())
    else:
        numbers = colouring.region_numbers(len(mesh.vertices), strokes, traces)
        colours = colouring.region_colours(numbers)
        shares = np.bincount(mesh.faces.ravel(), mesh.face_areas().repeat(3), len(numbers))
        areas = shares if shares.any() else np.ones(len(numbers))  # of a cloud
        for number, anchor in {s.region: s.anchor for s in strokes if s.anchor in traces}.items():
            if (own := areas * (numbers == number)).any():
                quality = np.average(traces[anchor].quality, weights=own)
                regions[number] = float(own.sum() / areas.sum()), float(quality)
    part = Part(mesh.vertices, mesh.faces, vertex_colours=colours)
    return Coloured(encode_mesh(replace(mesh, parts=(part,)), ".ply"), regions)


def encode_regions(
    regions: Mapping[str, int], shapes: Mapping[str, Mapping[int, tuple[float, float]]]
) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["shape", "region", "colour", "share", "quality", "flag"])
    for label, found in shapes.items():
        for name, number in regions.items():
            share, quality = found.get(number, (0, 0))
            flag = "poor" * (quality < POOR) if share else "missing"
            cells = REGION_COLOURS[number - 1], f"{share:.4f}", f"{quality:.3f}", flag
            writer.writerow([as_text(label), as_text(name), *cells])
    return text.getvalue().encode(errors="backslashreplace")
