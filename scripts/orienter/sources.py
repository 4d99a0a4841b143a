"""The orienter's training shapes, all +Y up, with their labels and how often each is drawn."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from qae_studio.files.meshes import read_shape
from qae_studio.geometry.generated import CATEGORIES
from qae_studio.geometry.shape import Shape
from scripts.objects import DESIGNS, FRONTLESS, generate_object
from scripts.objects.others import OTHER_KINDS, abstract, generate_any, hardware
from scripts.orienter.labels import Front, category_of, front_of

MODELNET = "modelnet"
# Each source's share of the draws. Realistic makers count for more than their numbers.
SHARES = {
    "basemesh": 0.12,
    "gazebo": 0.055,
    "robomaker": 0.035,
    "kenney": 0.08,
    "kaykit": 0.035,
    "quaternius": 0.12,
    "generated objects": 0.25,
    "generated categories": 0.06,
    "generated others": 0.025,
    MODELNET: 0.22,
}
_WITHOUT_UP = {design.__name__ for design in abstract.DESIGNS + hardware.DESIGNS} | {"blob"}


@dataclass(frozen=True, eq=False)
class Source:
    make: Callable[[], Shape]
    origin: str  # a key of SHARES, or a maker of the validation shapes
    pack: str
    front: Front
    category: int
    weight: float = 1.0  # within its origin


def objects(data: Path, split: str) -> Iterator[Source]:
    root = data / "objects" / split
    for file in sorted(root.rglob("*.off")):
        maker, pack = file.relative_to(root).parts[0], file.parent.name
        labels = front_of(file.stem, pack), category_of(file.stem, pack)
        yield Source(partial(read_shape, file), maker, pack, *labels)


def modelnet(data: Path) -> Iterator[Source]:
    for folder in sorted((data / MODELNET).glob("*/train")):
        kind, files = folder.parent.name, sorted(folder.iterdir())
        labels = Front.NONE if kind in ("table", "bathtub") else Front.KNOWN, category_of(kind)
        for file in files:
            yield Source(partial(read_shape, file), MODELNET, kind, *labels, len(files) ** -0.5)


def generated(each: int) -> Iterator[Source]:
    def many(make: Callable[[str, int], Shape], kind: str, count: int, *about: str) -> list[Source]:
        makers = (partial(_as_makers_save, make, kind, seed) for seed in range(count))
        origin, front = about
        return [Source(m, origin, kind, Front[front], category_of(kind)) for m in makers]

    for kind in DESIGNS:
        front = "NONE" if kind in FRONTLESS else "KNOWN"
        yield from many(generate_object, kind, each, "generated objects", front)
    for kind in (*CATEGORIES, "wide_chair"):
        front = "NONE" if kind == "table" else "KNOWN"
        yield from many(generate_any, kind, 3 * each, "generated categories", front)
    for kind in (kind for kind in OTHER_KINDS if kind not in _WITHOUT_UP):
        yield from many(generate_any, kind, each // 3, "generated others", front_of(kind).name)


def _as_makers_save(make: Callable[[str, int], Shape], kind: str, seed: int) -> Shape:
    """Half are rounded as the real shapes are, so that rounding tells nothing of a shape."""
    shape = make(kind, seed)
    step = shape.extents().max() / 510
    return replace(shape, vertices=np.rint(shape.vertices / step)) if seed % 2 else shape
