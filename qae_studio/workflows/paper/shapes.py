"""The misaligned shapes of each category and representation, read from files or generated."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from qae_studio.errors import FileError
from qae_studio.files.meshes import read_shape
from qae_studio.files.packed_reading import open_cache, read_packed
from qae_studio.geometry.frames import Frame
from qae_studio.geometry.packing import signature_of
from qae_studio.modalities import Modality, training_modality
from qae_studio.workflows.paper import turns
from qae_studio.workflows.paper.layouts import SHARES, Found, choose
from qae_studio.workflows.paper.plan import COLUMNS, Plan, Run, column_name
from qae_studio.workflows.paper.records import file_digest

GENERATED = "generated"
UNSEEN_SEEDS = 2_000_000  # no shipped model was trained on generated shapes from here on


class Sample(NamedTuple):
    name: str
    turn: int
    packed: bytes  # under that turn
    upright: bytes


@dataclass(frozen=True, eq=False)
class Shapes:
    category: str
    source: str
    form: str  # of the files
    train: list[Sample]
    val: list[Sample]
    test: list[Sample]
    remarks: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for split in (self.train, self.val, self.test):
            rows = [(s.turn, signature_of(s.packed), signature_of(s.upright)) for s in split]
            digest.update(repr(rows).encode())
        return digest.hexdigest()

    def upright(self) -> "Shapes":
        train, val, test = (
            [sample._replace(turn=0, packed=sample.upright) for sample in split]
            for split in (self.train, self.val, self.test)
        )
        return replace(self, train=train, val=val, test=test)


def gather(
    sets: Sequence[Found], plan: Plan, say: Callable[[str], None]
) -> tuple[dict[tuple[str, str], Shapes], list[str]]:
    """The shapes of each column, and why the others are skipped. With no sets, generated ones."""
    gathered: dict[tuple[str, str], Shapes] = {}
    skipped = []
    for representation, category in COLUMNS:
        column, flat = column_name(representation, category), representation == "depth"
        intake = training_modality(Run(representation, category, "qae").settings(plan))
        if not sets:
            say(f"Generating {column}, since no --data is given")
            shapes = _generated(category, intake, plan.most_shapes)
        elif found := choose(sets, category, meshes_only=flat):
            say(f"Reading {column} from {found.source}")
            shapes = _read(found, intake, plan.most_shapes, say)
        else:
            skipped.append(f"{column}: no {'meshes' if flat else 'shapes'} of that category")
            continue
        if empty := [split for split in SHARES if not getattr(shapes, split)]:
            skipped.append(f"{column}: no readable shapes for {' or '.join(empty)}")
        else:
            gathered[representation, category] = shapes
    if chairs := gathered.get(("depth", "chair")):
        gathered["mask", "chair"] = chairs.upright()  # warps do not undo a turn
    return gathered, skipped


def generated_samples(kind: str, seeds: Iterable[int], intake: Modality) -> list[Sample]:
    samples = []
    with open_cache(_recipe(intake)) as kept:
        for seed in seeds:
            name = f"{kind} {seed}"
            turn = turns.misalignment(name, intake.is_solid)
            if intake.is_solid:
                upright = kept.made(name, partial(turns.generated_shell, kind, seed, intake.side))
                packed = turns.turned_shell(upright, turn, intake.side)
            else:
                packed, upright = (
                    kept.made(
                        f"{name} {member}", partial(turns.generated_depth, kind, seed, member)
                    )
                    for member in (turn, 0)
                )
            samples.append(Sample(name, turn, packed, upright))
    return samples


def _generated(category: str, intake: Modality, counts: Mapping[str, int]) -> Shapes:
    splits, first = [], 0
    for split in SHARES:
        splits.append(generated_samples(category, range(first, first + counts[split]), intake))
        first += counts[split]
    train, val, test = splits
    return Shapes(category, GENERATED, "meshes", train, val, test)


def _read(
    found: Found, intake: Modality, most: Mapping[str, int], say: Callable[[str], None]
) -> Shapes:
    splits = [list(found.splits[split].items())[: most.get(split)] for split in SHARES]
    in_3d = intake.is_solid
    members = {path: turns.misalignment(name, in_3d) for split in splits for name, path in split}
    if intake.is_solid:
        with closing(intake.read_packed(list(members), square_up=False)) as results:
            upright = dict(results)
        turned = {
            path: turns.turned_shell(shell, members[path], intake.side)
            if isinstance(shell, bytes)
            else shell
            for path, shell in upright.items()
        }
    else:
        upright = _rendered(dict.fromkeys(members, 0), found.frame)
        turned = _rendered(members, found.frame)

    samples: list[list[Sample]] = [[] for _ in splits]
    left_out, form = [], ""
    for kept, split in zip(samples, splits, strict=True):
        for name, path in split:
            packed, standing = turned[path], upright[path]
            if isinstance(packed, bytes) and isinstance(standing, bytes):
                kept.append(Sample(name, members[path], packed, standing))
                form = form or _form_of(path)
            else:
                error = next(each for each in (packed, standing) if isinstance(each, FileError))
                say(f"Left out: {error}")
                left_out.append(name)
    train, val, test = samples
    remarks = found.remarks
    return Shapes(found.category, found.source, form, train, val, test, remarks, tuple(left_out))


def _rendered(members: Mapping[Path, int], frame: Frame | None) -> dict[Path, bytes | FileError]:
    pictures: dict[Path, bytes | FileError] = {}
    for member in set(members.values()):
        paths = [path for path in members if members[path] == member]
        read = partial(turns.read_turned_depth, member=member, frame=frame)
        with closing(read_packed(paths, read, _recipe(member, frame))) as results:
            pictures.update(results)
    return pictures


def _recipe(*settings: object) -> str:
    return f"{settings}, {file_digest(Path(turns.__file__))}"


def _form_of(path: Path) -> str:
    shape = read_shape(path)
    return "meshes" if shape.is_mesh else "voxel grids" if shape.cell_size else "point clouds"
