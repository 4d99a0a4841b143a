"""What a reader process makes of a training shape. Kept apart from training: it loads no torch."""

from pathlib import Path

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.axes import squared_up
from qae_studio.geometry.frames import declared_frame
from qae_studio.geometry.packing import pack
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.survey import Survey
from qae_studio.geometry.voxels import shell_cells, simplify


def read_shell(path: Path, resolution: int, square_up: bool) -> bytes:
    return training_shell(read_shape(path), resolution, square_up)


def read_survey(path: Path, resolution: int) -> Survey:
    """With a cloud that is fine enough for a shell."""
    return Survey(read_shape(path), 2 * resolution).work_ahead()


def training_shell(shape: Shape, resolution: int, square_up: bool) -> bytes:
    # As its own format sees it, which is how an aligned example is known to stand.
    cloud = simplify(shape, 2 * resolution).moved(declared_frame(shape).matrix.T)
    if square_up and not shape.cell_size:
        cloud = squared_up(cloud)
    return pack(shell_cells(cloud, resolution))
