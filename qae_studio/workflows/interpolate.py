"""Writing the shapes between two files, as meshes or depth maps, pictures and movies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from qae_studio.errors import FileError, UsageError
from qae_studio.files.meshes import read_shape
from qae_studio.inference.decoding import MORPH_CAPTION, decoder_captions, why_no_baseline
from qae_studio.inference.models import open_baseline
from qae_studio.modalities import MESH, open_model_for
from qae_studio.workflows import morph, movie

_FILMSTRIP_WIDTH = 16_000  # pixels; more steps make smaller frames
_LARGEST_MOVIE = 1080  # pixels a shape: every frame is in memory at once


@dataclass(frozen=True)
class InterpolateRequest:
    first: Path
    second: Path
    out: Path
    steps: int = 9
    model: Path | None = None
    category: str | None = None
    overwrite: bool = False
    device: str = "auto"
    movie: Path | None = None
    filmstrip: Path | None = None
    still: Path | None = None
    turntable: Path | None = None
    at: float = 0.5  # where the still and the turntable are taken
    size: int = 512
    plain: bool = False  # pictures show the plain autoencoder too
    morph: bool = False  # of the real shapes, in place of the decoder's meshes

    def pictures(self) -> list[Path]:
        pictures = (self.filmstrip, self.still, self.movie, self.turntable)
        return [path for path in pictures if path]


@dataclass(frozen=True)
class Note:
    """Something that the user should know, though the job goes on."""

    text: str


def step_paths(out: Path, steps: int, suffix: str = ".ply") -> list[Path]:
    return [out / f"{step:03}{suffix}" for step in range(steps)]


def run_interpolate(request: InterpolateRequest) -> Iterator[Path | Note]:
    """Yields each file once it is written. Whatever can be refused is refused before the first."""
    _check(request)
    sources = request.first, request.second
    # An image that is named is no texture, so it decides what the other is read as.
    deciding = [path for path in sources if not MESH.owns(path)]
    modality, model = open_model_for(deciding, request.model, request.device)
    *steps, following = step_paths(request.out, request.steps + 1, modality.saved_as)
    _check_targets(request, steps)
    if request.turntable and not modality.is_solid:
        raise UsageError("a depth map has no other side to turn to; leave out --turntable")
    if request.morph and not modality.is_solid:
        raise UsageError(
            "--morph is for meshes and point clouds, not for depth maps or their models"
        )
    baseline = open_baseline(request.device, model.representation) if request.plain else None
    read = partial(read_shape, appearance=True) if request.morph else modality.read
    samples = [read(path) for path in sources]
    poses = [modality.find_pose(model, sample, request.category) for sample in samples]
    rotations, categories = [pose.rotation for pose in poses], [pose.category for pose in poses]
    grids = [modality.grid(model, *pair) for pair in zip(samples, rotations, strict=True)]
    decodes = request.plain or not request.morph
    lines: list[movie.Transition] = [modality.between(model, grids)] if decodes else []
    if baseline:
        if reason := why_no_baseline(model, baseline, categories):
            raise UsageError(reason)
        lines.append(modality.plain_between(baseline, grids, rotations))
    for path, category in zip(sources, categories, strict=True):
        if decodes and category is None:
            yield Note(
                f"{path}: the model does not know this kind of shape, and will decode it badly"
            )

    film, saved = movie.Film(request.size), lines[:1]
    save: Callable[[Path, Any], None] = morph.save_mesh if request.morph else modality.save
    if request.morph:
        morphing = morph.Morphing.between(samples, poses)
        film = replace(
            film, series=morph.SERIES, captions=(MORPH_CAPTION, *decoder_captions(model))
        )
        lines, saved = [morphing, *lines], [morphing.for_files()]
    for number, path in enumerate(steps):
        save(path, saved[0].surface(number / (request.steps - 1)))
        yield path
    if following.exists():
        yield Note(f"{following} and any after it are left from an earlier, longer run")
    yield from _draw(request, film, lines)


def _sources(request: InterpolateRequest) -> list[Path]:
    return [path for path in (request.first, request.second, request.model) if path]


def _check(request: InterpolateRequest) -> None:
    for source in _sources(request):
        if not source.is_file():
            raise UsageError(f"{source}: {'is a folder' if source.is_dir() else 'no such file'}")
    for path in filter(None, (request.movie, request.turntable)):
        movie.check_suffix(path, movie.MOVIE_SUFFIXES)
    for path in filter(None, (request.filmstrip, request.still)):
        movie.check_suffix(path, movie.PICTURE_SUFFIXES)
    if request.plain and not request.pictures():
        raise UsageError(
            "--plain is for pictures: add --filmstrip, --still, --movie or --turntable"
        )


def _check_targets(request: InterpolateRequest, steps: list[Path]) -> None:
    targets = steps + request.pictures()
    if len({path.resolve() for path in targets}) < len(targets):
        raise UsageError("each picture and movie needs a file of its own")
    for target in filter(Path.exists, targets):
        if any(target.samefile(source) for source in _sources(request)):
            raise FileError(target, "is one of the inputs, which are never changed")
        if not request.overwrite:
            raise FileError(target, "is already there; use --overwrite to replace it")


def _draw(
    request: InterpolateRequest, film: movie.Film, lines: Sequence[movie.Transition]
) -> Iterator[Path]:
    if request.filmstrip:
        small = replace(film, size=min(request.size, _FILMSTRIP_WIDTH // request.steps))
        movie.save_picture(request.filmstrip, small.filmstrip(lines, request.steps))
        yield request.filmstrip
    if request.still:
        movie.save_picture(request.still, film.still([w.surface(request.at) for w in lines]))
        yield request.still
    film = replace(film, size=min(request.size, _LARGEST_MOVIE))
    if request.movie:
        movie.save_movie(request.movie, movie.there_and_back(film.sweep(lines)))
        yield request.movie
    if request.turntable:
        surfaces = [line.surface(request.at) for line in lines]
        movie.save_movie(request.turntable, film.turntable(surfaces))
        yield request.turntable
