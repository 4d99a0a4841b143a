"""How near decoded surfaces lie to the real ones, and what keeps them apart."""

from collections.abc import Iterator, Sequence
from time import process_time

import numpy as np

from benchmarks.warps_morphs import Outside, in_unit_cube
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.smoothing import smooth_surface
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference.surfaces import SurfaceDecoder
from qae_studio.learning.model import Model
from qae_studio.workflows.paper.report import table


def report(chairs: Sequence[Shape], model: Model, baseline: Model) -> Iterator[str]:
    """The chairs are upright, so no decoding needs turning."""
    chairs = [in_unit_cube(chair) for chair in chairs]
    real = [Outside(chair) for chair in chairs]
    grids = np.stack([voxelise(chair, model.resolution) for chair in chairs])
    made = {"the input, 32³": [smooth_surface(grid.astype(np.float32), 0.5) for grid in grids]}
    for name, each in (("plain autoencoder", baseline), ("QAE", model)):
        codes = each.encode(grids)
        made[f"{name}, 32³"] = [smooth_surface(g, each.surface_level) for g in each.decode(codes)]
        started = process_time()
        made[f"{name}, 64³"] = list(map(SurfaceDecoder(each).surface, codes))
        seconds = (process_time() - started) / len(codes)

    rows = []
    for name, surfaces in made.items():
        scores = np.mean(list(map(_scores, surfaces, chairs, real)), axis=0)
        rows.append((name, *(f"{score:.1%}" for score in scores)))
    yield f"F-scores of {len(chairs)} reconstructions against the real outer surfaces.\n"
    yield table(("", "at 1% of the longest side", "at 1% of the diagonal", "largest piece"), rows)
    yield f"The QAE's surface at 64³ takes {1000 * seconds:.0f} CPU ms.\n"


def _scores(surface: Shape, chair: Shape, real: Outside) -> tuple[float, float, float]:
    if not surface.is_mesh:
        return 0, 0, 0
    seen, diagonal = Outside(surface), float(np.linalg.norm(chair.extents()))
    return seen.f_score(real), seen.f_score(real, 0.01 * diagonal), seen.largest_piece()
