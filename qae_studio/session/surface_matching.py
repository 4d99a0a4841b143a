"""Match in 3D: the source's points and colours, carried to the meshes that are in sight."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import sparse

from qae_studio.files.landmarks_project import Landmarks, Mark, Point, Stroke
from qae_studio.geometry.shape import Shape
from qae_studio.inference.correspond import Link, Standing, link
from qae_studio.session.derived import Derived, Key, in_turn
from qae_studio.session.document import Row
from qae_studio.session.events import Event
from qae_studio.session.session import Session
from qae_studio.session.state import sentence
from qae_studio.workflows.match import colouring
from qae_studio.workflows.match.colouring import Trace
from qae_studio.workflows.match.spots import Spot, anchors_of, set_by_hand, spots_on

Look = Literal["colours", "regions", "quality", "original"]
Pair = tuple[Path, Path]  # from, to

PROBE = ""  # the name of the point under the mouse

_ENOUGH = 24  # shapes to choose a source from, while more are loading
_REMEMBERED = 64  # shapes whose fits are kept, if they are out of sight
_NAMELESS_SHARE = 1 / 3  # shapes with no category are less likely to be of one kind


@dataclass(frozen=True, eq=False)
class Figure:
    """A mesh that is fine enough to colour."""

    own: Shape
    drawn: Shape  # centred, with a longest side of 1, as its preview is
    centre: np.ndarray
    size: float
    blur: sparse.csr_array

    @classmethod
    def of(cls, standing: Standing) -> "Figure":
        own = colouring.fine_mesh(standing)
        centre, size = own.bounds().mean(axis=0), float(own.extents().max())
        drawn = Shape((own.vertices - centre) / size, own.faces)
        return cls(own, drawn, centre, size, colouring.blur_of(own))

    def mark(self, drawn: np.ndarray) -> Mark:
        return tuple((drawn * self.size + self.centre).tolist())


class SurfaceMatching:
    """Works only when asked to `catch_up`. Each pair is fitted alone, so kinds can be mixed."""

    def __init__(self, session: Session) -> None:
        self.session, jobs = session, session.jobs
        self.changed = Event()
        self.paths: list[Path] = []  # of the shapes that are listed
        self.source: Path | None = None
        self.target: Path | None = None  # the shape that is shown beside it
        self.look: Look = "colours"
        self.all_kinds = False
        self.left_out = 0  # shapes of other kinds than the source
        self._typical: Path | None = None
        self._in_sight: list[Path] = []
        self._recent: dict[Path, None] = {}
        self._draft: tuple[Landmarks, Landmarks] | None = None  # and what it was made from
        self._probe: tuple[Point, ...] = ()
        self._figures = Derived[Path, Figure](jobs, "traces", in_turn(Figure.of), at_once=2)
        self._links = Derived[Pair, Link](
            jobs, "warps", in_turn(link), at_once=1, urgent=self._shown_pair
        )
        self._traces = Derived[Pair, Trace](
            jobs, "traces", in_turn(colouring.trace), at_once=1, urgent=self._shown_pair
        )
        # The large views have a lane of their own, so that a drag does not wait for the tiles.
        self._large_spots, self._spots = (
            Derived[Path, dict[str, Spot]](jobs, lane, in_turn(spots_on), keep_outdated=True)
            for lane in ("drag", "carry")
        )
        self._coats = Derived[Path, tuple[Shape, np.ndarray]](
            jobs, "carry", in_turn(_coat), urgent=lambda: self.source, keep_outdated=True
        )
        self.figures, self.coats = self._figures.values, self._coats.values
        for each in (session.surfaces, self._figures, self._links, self._traces):
            each.stored.connect(lambda _: self._go_on())
        for event in (self._large_spots.finished, self._spots.finished, self._coats.stored):
            event.connect(lambda *_: self.changed.emit())

    @property
    def landmarks(self) -> Landmarks:
        saved = self.session.document.landmarks  # a key may undo in mid-drag
        return self._draft[0] if self._draft and self._draft[1] is saved else saved

    @property
    def is_drafting(self) -> bool:
        return self._draft is not None

    @property
    def lost(self) -> set[Path]:
        """The shapes that cannot be read, so that nothing is carried from them."""
        return {*self.session.errors, *self.session.surfaces.errors}

    def error(self, path: Path) -> str | None:
        errors = self.session.surfaces.errors, self._figures.errors
        cause = errors[0].get(path) or errors[1].get(path)
        cause = cause or self._links.errors.get((self.source or path, path))
        return cause and sentence(cause)

    def rotation(self, path: Path) -> np.ndarray:
        """A doubtful pose may have given way to the source's."""
        way = self._links.values.get((self.source or path, path))
        return way.target.rotation if way else self.session.rotation(path)

    def trace(self, path: Path) -> Trace | None:
        """From this shape to the source."""
        return self._traces.values.get((self.source or path, path))

    def spots(self, path: Path) -> dict[str, Spot]:
        """Those of the last moment stand in for any that are being carried."""
        points = *self.landmarks.points, *self._probe
        carried = self._large_spots.values.get(path, self._spots.values.get(path, {}))
        found = carried | set_by_hand(path, points)
        return {point.name: found[point.name] for point in points if point.name in found}

    def choose(self, target: Path) -> None:
        if target != self.source:
            self.target = target
            self._go_on()

    def watch(self, paths: Iterable[Path]) -> None:
        """The tiles in sight. No other shape is fitted."""
        if (paths := list(paths)) != self._in_sight:
            self._in_sight = paths
            self._go_on()

    def set_look(self, look: Look) -> None:
        self.look = look
        self._go_on()

    def show_draft(self, landmarks: Landmarks | None) -> None:
        """Shows these instead of the document's, with no step to undo."""
        self._draft = (landmarks, self.session.document.landmarks) if landmarks else None
        self._go_on()

    def probe(self, mark: Mark | None) -> None:
        """Shows where this place of the source is on the others, without making it a point."""
        if mark or self._probe:
            self._probe = (Point(PROBE, self.source, mark),) if mark and self.source else ()
            self._go_on()

    def catch_up(self) -> None:
        session = self.session
        rows = {row.path: row for row in session.posed_rows()}
        if self._typical not in rows:
            is_final = session.posing.is_final or session.model_error or len(rows) >= _ENOUGH
            self._typical = self._most_typical(list(rows.values())) if rows and is_final else None
        chosen = self.landmarks.source
        self.source = chosen if chosen in rows else self._typical
        kind = rows[self.source].category if self.source else None
        alike = [path for path, row in rows.items() if row.category == kind]
        self.left_out = len(rows) - len(alike) if len(alike) > 1 else 0
        self.paths = alike if self.left_out and not self.all_kinds else list(rows)
        self.paths.sort(key=lambda path: rows[path].category != kind)
        others = [path for path in self.paths if path != self.source]
        if self.target not in others:
            alike = [path for path in alike if path != self.source] or others
            self.target = self._nearest(alike, [self.source]) if self.source and alike else None
        self._go_on()

    def _most_typical(self, rows: Sequence[Row]) -> Path:
        counts = Counter(row.category for row in rows)
        kind = max(counts, key=lambda name: counts[name] * (1 if name else _NAMELESS_SHARE))
        paths = [row.path for row in rows if row.category == kind]
        return self._nearest(paths, paths)

    def _nearest(self, paths: Sequence[Path], usual: Sequence[Path]) -> Path:
        """The one whose proportions are most like the `usual` ones'."""
        shapes, rotation = self.session.shapes, self.session.rotation
        ours, theirs = (
            np.array([np.ptp(shapes[path].outline @ rotation(path).T, axis=0) for path in each])
            for each in (paths, usual)
        )
        return paths[np.abs(ours - np.median(theirs, axis=0)).sum(axis=1).argmin()]

    def _shown_pair(self) -> Pair | None:
        source, target = self.source, self.target
        return (source, target) if source and target else None

    def _go_on(self) -> None:
        if source := self.source:
            self._carry(source)
        else:
            self.session.surfaces.want(self, ())
        self.changed.emit()

    def _carry(self, source: Path) -> None:
        marks, target, surfaces = self.landmarks, self.target, self.session.surfaces
        points, strokes = (*marks.points, *self._probe), marks.strokes * (self.look == "regions")
        painted = list(dict.fromkeys([source, *(stroke.anchor for stroke in strokes)]))
        pinned = anchors_of(points)
        shown = list(dict.fromkeys(filter(None, (source, target, *self._in_sight))))
        needed = dict.fromkeys([source, *pinned, *painted, *shown])
        left = [path for path in self._recent if path not in needed and path in surfaces.values]
        self._recent = needed | dict.fromkeys(left[:_REMEMBERED])
        surfaces.want(self, self._recent)

        stood = surfaces.values
        # Quality on the source is of its way to the target, which shows the parts that that lacks.
        back = [(target, source)] if target and self.look == "quality" else []
        traced = [*((anchor, path) for path in shown for anchor in painted), *back]
        pairs = [*traced, *((anchor, path) for path in shown for anchor in pinned)]
        self._keep(self._figures, {path: (stood[path],) for path in shown if path in stood})
        ready = ((a, b) for a, b in pairs if a != b and a in stood and b in stood)
        self._keep(self._links, {(a, b): (stood[a], stood[b]) for a, b in ready})
        links, figures = self._links.values, self.figures
        ways = {(a, b): stood.get(a) if a == b else links.get((a, b)) for a, b in traced}
        keys = {
            (a, b): (way, figures[b].own) for (a, b), way in ways.items() if way and b in figures
        }
        self._traces.forget(ways.keys() - keys.keys())
        self._keep(self._traces, keys)

        carries = {path: (path, points, _leading_to(path, pinned, links)) for path in shown}
        self._large_spots.want({path: carries[path] for path in (target, source) if path})
        self._spots.want(carries)
        coats: dict[Path, Key] = {}
        for path in shown if self.look != "original" else ():
            anchors = [target] if target and back and path == source else painted
            traces = _leading_to(path, anchors, self._traces.values)
            if path in figures and anchors[0] in traces:
                coats[path] = figures[path], self.look, strokes, traces
        self._coats.want(coats)

    def _keep(self, derived: Derived, keys: Mapping) -> None:
        """These, and whatever is ready of the shapes that were lately in sight."""

        def is_kept(name: Path | Pair) -> bool:
            paths = name if isinstance(name, tuple) else (name,)
            is_recent = all(p in self._recent and p in self.session.surfaces.values for p in paths)
            return is_recent and name in derived.values

        spare = [name for name in derived.keys if name not in keys and is_kept(name)]
        derived.forget(derived.keys.keys() - keys.keys() - set(spare[-_REMEMBERED:]))
        derived.ask(keys)


def _leading_to(path: Path, anchors: Iterable[Path], known: Mapping) -> dict:
    return {anchor: known[anchor, path] for anchor in anchors if (anchor, path) in known}


def _coat(
    figure: Figure, look: Look, strokes: Sequence[Stroke], traces: Mapping[Path, Trace]
) -> tuple[Shape, np.ndarray]:
    if look == "regions":
        numbers = colouring.region_numbers(len(figure.own.vertices), strokes, traces)
        colours = colouring.region_colours(numbers)
    else:
        paint = colouring.ramp_colours if look == "colours" else colouring.quality_colours
        colours = paint(next(iter(traces.values())))
    return figure.drawn, np.rint(figure.blur @ (figure.blur @ colours)).astype(np.uint8)
