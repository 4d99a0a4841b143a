"""Carries the points of one shape to others, from files to files."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from qae_studio.bundled import PAPER_MATCH_MODEL
from qae_studio.errors import FileError, UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.discover import file_place, real_path
from qae_studio.files.images import is_image
from qae_studio.files.landmarks import Landmark, encode_csv, read_csv
from qae_studio.files.landmarks_project import Point
from qae_studio.files.landmarks_space import Space
from qae_studio.files.reading import read_shapes
from qae_studio.geometry.survey import Survey
from qae_studio.inference.match_fits import fit_masks
from qae_studio.inference.models import open_model
from qae_studio.inference.posing import find_pose, grid_resolution, weigh
from qae_studio.learning.model import Model
from qae_studio.modalities import find_inputs
from qae_studio.runtime.workers import run_in_workers
from qae_studio.workflows.match.pixels import from_either_picture
from qae_studio.workflows.match.points import (
    Reference,
    Subject,
    check_landmarks,
    check_on_surface,
    is_called,
    shape_labels,
    slicer_file,
)
from qae_studio.workflows.match.solids import Stance, stances_of
from qae_studio.workflows.match.spots import read_standings, spot_files
from qae_studio.workflows.match.views import MeshView, read_view

_AT_ONCE = 32
_OFF_SURFACE = 0.03  # of the diagonal
_MOST_NAMED = 12


@dataclass(frozen=True)
class MatchRequest:
    source: Path
    targets: Sequence[Path]
    points: Path
    out: Path | None
    out_3d: Path | None = None
    slicer: Path | None = None
    model: Path | None = None
    paper: bool = False
    upright: bool = False  # the meshes already stand +Y up and front +Z, or as declared
    overwrite: bool = False
    device: str = "auto"


@dataclass(frozen=True)
class Matched:
    path: Path
    total: int  # of the targets; 0 in a note on the source
    error: FileError | None = None
    notes: tuple[str, ...] = ()
    is_turned: bool = False  # its pixels are not those of the picture that `render` draws
    in_picture: Sequence[Landmark] = ()
    on_mesh: Sequence[Landmark] = ()
    space: Space = "LPS"


def open_matching_model(path: Path | None, paper: bool = False, device: str = "auto") -> Model:
    return open_model(path or (PAPER_MATCH_MODEL if paper else None), device, "mask")


def run_match(request: MatchRequest) -> Generator[Matched, None, None]:
    """One result for each target. The files are written when the generator ends."""
    found = (s.path for each in request.targets for s in find_inputs([each]))
    targets = list({file_place(path): path for path in found}.values())
    _check_request(request, targets)
    landmarks, labels = _own_landmarks(request), shape_labels(targets)
    # To name a model of masks is to ask for the paper's method.
    is_solid = len(landmarks[0].position) == 3 and not (
        is_image(request.source) or request.model or request.paper
    )
    solids = [path for path in targets if is_solid and not is_image(path)]
    outlines = [path for path in targets if not is_solid or is_image(path)]
    results = chain(
        _in_3d(request, landmarks, solids, labels) if solids else (),
        _in_2d(request, landmarks, outlines, labels) if outlines else (),
    )

    flat, lifted, files = list[Landmark](), list[Landmark](), dict[Path, bytes]()
    for result in results:
        flat += result.in_picture
        lifted += result.on_mesh
        if request.slicer:
            files |= slicer_file(result.on_mesh, result.space, request.slicer)
        yield result
    if request.out and flat:
        files[request.out] = encode_csv(flat, 2)
    if request.out_3d and lifted:
        files[request.out_3d] = encode_csv(lifted, 3)
    _write(files, request.overwrite)


def _in_3d(
    request: MatchRequest,
    landmarks: Sequence[Landmark],
    targets: Sequence[Path],
    labels: Mapping[Path, str],
) -> Iterator[Matched]:
    source = request.source
    stances = _stances(request, [source, *targets])
    anchors = read_standings({source: stances[source]})
    check_on_surface(request.points, landmarks, source, anchors[source])
    gaps = anchors[source].gaps(np.array([each.position for each in landmarks]))
    off = [each.name for each, gap in zip(landmarks, gaps, strict=True) if gap > _OFF_SURFACE]
    yield Matched(source, 0, notes=_listed("its surface is some way from", off, len(landmarks)))

    points = [Point(each.name, source, each.position) for each in landmarks]
    wanted = {path: stances[path] for path in targets}
    with closing(spot_files(wanted, anchors, points, with_pictures=bool(request.out))) as results:
        for path, found in results:
            if isinstance(found, FileError):
                yield Matched(path, len(labels), found)
                continue
            notes = _label_notes(path, labels[path])
            for flag, words in (("missing", "it has no part for"), ("poor", "poor fit at")):
                names = [name for name, spot in found.spots.items() if spot.flag == flag]
                notes += _listed(words, names, len(points))
            if stances[path].is_up_in_doubt and any(spot.flag for spot in found.spots.values()):
                notes += ("its upright pose is unsure",)
            is_turned = bool(found.view and found.view.is_turned)
            rows = found.in_picture(labels[path]), found.on_mesh(labels[path])
            yield Matched(path, len(labels), None, notes, is_turned, *rows, found.space)


def _stances(request: MatchRequest, paths: Sequence[Path]) -> dict[Path, Stance]:
    """A file that cannot be read stands as it is, and fails when it is read again."""
    if request.upright:
        return dict.fromkeys(paths, Stance())
    model, places = open_model(None, request.device), {path: file_place(path) for path in paths}
    survey = partial(Survey, resolution=grid_resolution(model, None, "scores"))
    with closing(read_shapes(dict.fromkeys(places.values()), then=survey)) as surveys:
        evidence = {p: weigh(model, each) for p, each in surveys if isinstance(each, Survey)}
    stances = stances_of(evidence)
    return {path: stances.get(place, Stance()) for path, place in places.items()}


def _in_2d(
    request: MatchRequest,
    landmarks: Sequence[Landmark],
    targets: Sequence[Path],
    labels: Mapping[Path, str],
) -> Iterator[Matched]:
    reader = _Reader(request, [request.source, *targets])
    source, doubt = next(reader.subjects([request.source]))
    if isinstance(source, FileError):
        raise source
    check_landmarks(request.points, landmarks, source.path, source.view)
    landmarks, reading = from_either_picture(landmarks, source)
    if reading:
        doubt = (*doubt, reading)
    points = [Point(each.name, source.path, each.position) for each in landmarks]
    reference = Reference(points, {source.path: source})
    if source.fit.poor:
        doubt = (*doubt, "the model fits it poorly, so all its matches may be off")
    yield Matched(source.path, 0, notes=doubt)

    for subject, notes in reader.subjects(targets):
        if isinstance(subject, FileError):
            yield Matched(subject.path, len(labels), subject)
            continue
        path, view, label = subject.path, subject.view, labels[subject.path]
        poor = [points[i].name for i in np.flatnonzero(reference.matches(subject).poor)]
        notes += _label_notes(path, label) + _listed("poor fit at", poor, len(points))
        flat = reference.in_picture(subject, label)
        if isinstance(view, MeshView):
            lifted = reference.on_mesh(subject, label) if request.out_3d or request.slicer else []
            is_turned = view.is_turned and bool(request.out)
            yield Matched(path, len(labels), None, notes, is_turned, flat, lifted, view.space)
        elif request.out:
            yield Matched(path, len(labels), None, notes, in_picture=flat)
        else:
            yield Matched(path, len(labels), FileError(path, "an image's matches need --out"))


def _label_notes(path: Path, label: str) -> tuple[str, ...]:
    return (f"another target has its stem, so it is listed as {label}",) * (label != path.stem)


def _listed(words: str, names: Sequence[str], total: int) -> tuple[str, ...]:
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    which = "every point" if len(names) == total > 1 else ", ".join(names[:_MOST_NAMED]) + more
    return (f"{words} {which}",) * bool(names)


class _Reader:
    """Stands the meshes upright, draws them and fits them, a few at a time."""

    def __init__(self, request: MatchRequest, paths: Sequence[Path]) -> None:
        self._model = open_matching_model(request.model, request.paper, request.device)
        needs_poses = not (request.upright or all(map(is_image, paths)))
        self._poser = open_model(None, request.device) if needs_poses else None

    def subjects(
        self, paths: Sequence[Path]
    ) -> Iterator[tuple[Subject | FileError, tuple[str, ...]]]:
        for start in range(0, len(paths), _AT_ONCE):
            chunk = paths[start : start + _AT_ONCE]
            rotations, notes = self._poses([path for path in chunk if not is_image(path)])
            jobs = ((path, path, partial(read_view, path, rotations.get(path))) for path in chunk)
            with closing(run_in_workers(jobs)) as results:
                for path, view in results:
                    if isinstance(view, FileError):
                        yield view, ()
                    elif view:
                        fit = fit_masks(self._model, [view.depth > 0])[0]
                        yield Subject(path, view, fit), notes.get(path, ())

    def _poses(
        self, meshes: list[Path]
    ) -> tuple[dict[Path, np.ndarray], dict[Path, tuple[str, ...]]]:
        rotations, notes = {}, dict[Path, tuple[str, ...]]()
        if self._poser is None:
            return {}, {}
        kinds = self._model.categories
        for path, shape in read_shapes(meshes, then=Survey):
            if isinstance(shape, FileError):
                continue  # drawing it fails in the same way
            pose = find_pose(self._poser, shape)
            rotations[path] = pose.rotation
            if pose.category not in kinds and set(kinds) <= set(self._poser.categories):
                unlike = (
                    f"looks more like a {pose.category} than" if pose.category else "may not be"
                )
                notes[path] = (f"it {unlike} a {kinds[0]}",)
            elif pose.status == "unsure":
                notes[path] = ("its upright pose is unsure",)
        return rotations, notes


def _own_landmarks(request: MatchRequest) -> list[Landmark]:
    """From a file of several shapes, such as an earlier result, those of the source."""
    landmarks, source = read_csv(request.points), request.source
    own = [e for e in landmarks if e.shape is None or is_called(source, source.stem, e.shape)]
    if not own:
        raise FileError(request.points, f"its shape column has no row for {source.stem}")
    if len({each.name for each in own}) < len(own):
        raise FileError(request.points, f"it names a point of {source.stem} twice")
    return own


def _check_request(request: MatchRequest, targets: Sequence[Path]) -> None:
    for path in (request.source, request.points):
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises where access is denied)
            raise UsageError(f"{path}: there is no such file")
    if not (request.out or request.out_3d or request.slicer):
        raise UsageError("name a file to write: --out-3d for meshes, or --out for pixels")
    if request.model and request.paper:
        raise UsageError("give either --model or --paper")
    if (request.out_3d or request.slicer) and all(map(is_image, targets)):
        raise UsageError("3D landmarks need meshes, and the targets are all images")
    inputs = (request.source, request.points, request.model, *targets)
    taken = {real_path(path) for path in inputs if path}
    for out in filter(None, (request.out, request.out_3d)):
        if real_path(out) in taken:
            raise UsageError(f"{out} is already part of this call; name another file to write")
        if os.path.isdir(out):  # noqa: PTH112
            raise UsageError(f"{out} is a folder; name the CSV file to write")
        taken.add(real_path(out))


def _write(files: dict[Path, bytes], overwrite: bool) -> None:
    """An earlier result may have been corrected by hand since."""
    for path, data in () if overwrite else files.items():
        try:
            differs = path.exists() and path.read_bytes() not in (b"", data)
        except OSError as error:
            raise FileError(path, f"cannot be checked: {error.strerror}") from error
        if differs:
            raise UsageError(f"{path} exists, and differs; replace it with --overwrite")
    for path, data in files.items():
        write_atomic(path, data)
