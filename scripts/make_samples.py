"""Writes resources/samples: a mixed library of generated shapes, each saved in a wrong pose.

python -m scripts.make_samples
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from qae_studio import bundled
from qae_studio.files.atomic import write_atomic
from qae_studio.files.meshes import encode_mesh
from qae_studio.geometry.cube import ROTATIONS, YAWS
from qae_studio.geometry.generated import generate
from qae_studio.geometry.generated.design import Dice
from qae_studio.geometry.shape import Shape
from scripts.objects import DESIGNS, FRONTLESS, generate_object

FIRST_SEED = 5_000_000  # far above the seeds that the shipped models train on


class Sample(NamedTuple):
    name: str
    kind: str
    seed: int
    rotation: np.ndarray  # (3, 3): from upright to the pose in the file

    def shape(self) -> Shape:
        make = generate_object if self.kind in DESIGNS else generate
        return make(self.kind, self.seed).moved(self.rotation)

    @property
    def has_front(self) -> bool:
        return self.kind not in {"table", *FRONTLESS}


def _sample(name: str, kind: str, number: int, *, tilted: bool = False) -> Sample:
    dice = Dice(name)
    # Never a mere turn on the floor, which would not look wrong.
    rotation = dice.pick(*np.delete(ROTATIONS, YAWS, axis=0))
    if tilted:
        angles = [dice.pick(-1, 1) * dice(15, 35) for _ in range(3)]
        rotation = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() @ rotation
    return Sample(name, kind, FIRST_SEED + number, rotation)


SAMPLES = (
    # Explore and Match show the autoencoders at their best on chairs.
    _sample("armchair.glb", "chair", 75),
    _sample("cantilever-chair.glb", "chair", 58),
    _sample("dining-chair.obj", "chair", 56),
    _sample("garden-chair.ply", "chair", 52),
    _sample("office-chair.glb", "chair", 10),
    _sample("shell-chair.glb", "chair", 28, tilted=True),
    _sample("windsor-chair.glb", "chair", 71, tilted=True),
    _sample("loveseat.glb", "sofa", 8),
    _sample("round-table.obj", "table", 6),
    _sample("toilet.ply", "toilet", 7),
    _sample("city-car.glb", "car", 8, tilted=True),
    _sample("airliner.glb", "airplane", 21),
    _sample("bicycle.glb", "bicycle", 1),
    _sample("bookcase.glb", "bookcase", 0, tilted=True),
    _sample("bottle.glb", "capped_bottle", 2),
    _sample("cooker.glb", "cooker", 1),
    _sample("door.glb", "door", 4),
    _sample("drawers.glb", "chest_of_drawers", 4),
    _sample("house.glb", "house", 4, tilted=True),
    _sample("hydrant.glb", "hydrant", 0),
    _sample("lamp.glb", "table_lamp", 4),
    _sample("piano.glb", "grand_piano", 3),
    _sample("plant.glb", "potted_plant", 3),
    _sample("ship.glb", "sailing_ship", 0),
)


def _obj_with_materials(shape: Shape, name: Path) -> dict[Path, bytes]:
    library = name.with_suffix(".mtl")
    model, materials, first = [f"mtllib {library}"], [], 1
    for number, part in enumerate(shape.parts, 1):
        assert part.colour is not None
        materials += [f"newmtl finish{number}", "Kd {:.3f} {:.3f} {:.3f}".format(*part.colour)]
        model += [f"v {x:.5f} {y:.5f} {z:.5f}" for x, y, z in part.vertices]
        model += [f"usemtl finish{number}", *(f"f {a} {b} {c}" for a, b, c in part.faces + first)]
        first += len(part.vertices)
    texts = {name: model, library: materials}
    return {path: "\n".join([*lines, ""]).encode() for path, lines in texts.items()}


def write_samples(folder: Path) -> None:
    for sample in SAMPLES:
        name, shape = Path(sample.name), sample.shape()
        if name.suffix == ".obj":
            files = _obj_with_materials(shape, name)
        else:
            files = {name: encode_mesh(shape, name.suffix)}
        for path, content in files.items():
            write_atomic(folder / path, content)


if __name__ == "__main__":
    write_samples(bundled.SAMPLES)
