"""How a collection varies: its mean shape, its main modes, and each shape's distance from it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout

from qae_studio.geometry.shape import Shape
from qae_studio.gui.explore.deviation_slider import DeviationSlider
from qae_studio.gui.explore.filmstrip import framing_radius
from qae_studio.gui.explore.heat import HeatScale, heat_colours
from qae_studio.gui.explore.page import LANE, SLOW_LANE, Exhibit, Page
from qae_studio.gui.shape_widgets import ShapeGrid
from qae_studio.gui.thumbnails import Thumbnails
from qae_studio.gui.tiles import Tile
from qae_studio.gui.view3d.view import View3D, link_cameras
from qae_studio.gui.widgets import STRETCH, button, column, label, panel, plain_tip, row
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.derived import Latest
from qae_studio.session.library import Encoded, Library
from qae_studio.session.loaded import Loaded
from qae_studio.session.shelf import Shelf
from qae_studio.session.state import sentence

if TYPE_CHECKING:
    from qae_studio.inference.correspond.statistics import Bending
    from qae_studio.session.statistics import Studying
    from qae_studio.workflows.statistics import Study

MODES = 6
_DEVIATIONS = 2.5
_MOST_FACES = 12_000  # the modes are smooth, and software has to draw every frame


def _bending(study: Study, member: int, loaded: Loaded) -> Bending:
    """Of its preview, which has its colours, in the unit cube."""
    standing = study.stood[member]
    size, centre = standing.surface.extents.max(), standing.surface.centre
    placing = np.column_stack([size * np.eye(4, 3), [*centre, 1]])
    preview = loaded.preview.moved(placing @ loaded.fitted(standing.rotation))
    found = study.found.bending(member, preview, _MOST_FACES)
    mesh = found.mesh.moved(np.linalg.inv(placing))
    mesh = Shape(mesh.vertices, mesh.faces, parts=mesh.parts)
    return replace(found, mesh=mesh, to_mean=found.to_mean / size, modes=found.modes / size)


class _Members(ShapeGrid):
    def __init__(self, thumbnails: Thumbnails) -> None:
        super().__init__(thumbnails.get)
        self.lines += 1
        self.distances: dict[Path, float] = {}

    def tile(self, path: Path) -> Tile:
        distance = self.distances.get(path)
        remark = "" if distance is None else f"{distance:.1%} from mean"
        return replace(super().tile(path), subtitle=remark)


class StatisticsPage(Page):
    def __init__(self, studio: Studio, shelf: Shelf, thumbnails: Thumbnails) -> None:
        super().__init__(studio, shelf, thumbnails)
        self._library: Library | None = None
        self._groups: dict[str, list[Encoded]] = {}
        self._group = ""  # that the user has chosen
        self._studying: Studying | None = None
        self._study: Study | None = None
        self._paths: list[Path] = []
        jobs = self.session.jobs
        self._module = Latest(jobs, SLOW_LANE, import_module, self._start)
        self._mean = Latest(jobs, LANE, _bending, self._bend)
        self._own = Latest(jobs, LANE, _bending, self._show_own, keep_outdated=True)

        self.group = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.group.setMaximumWidth(280)
        self.group.setToolTip(plain_tip("A kind, a folder, or the shapes selected in Align"))
        self.learnt = QCheckBox("Learnt reference")
        self.learnt.setToolTip(plain_tip("Fit them to a QAE's reconstruction, not to their mean"))
        self.grid = _Members(thumbnails)
        self.view, self.heat_view = View3D(studio.renderer), View3D(studio.renderer)
        self.sliders = [DeviationSlider(f"Mode {n + 1}", _DEVIATIONS) for n in range(MODES)]
        self.shares = [label(role="muted") for _ in self.sliders]
        self.bend_own = QCheckBox("Bend the chosen shape")
        self.reset = button("Reset", role="link", tip="Put the sliders back in the middle")
        self.note, self.legend = label(role="muted", wrap=True), label(role="muted")
        self._lay_out()
        self._take_study()

        link_cameras(self.view, self.heat_view)
        thumbnails.ready.connect(self.grid.repaint_tiles)
        self.group.activated.connect(lambda: self.choose(self.group.currentData()))
        self.learnt.toggled.connect(lambda: self.choose(self._group))
        self.grid.reached.connect(self._select)
        self.bend_own.toggled.connect(self._bend)
        self.reset.clicked.connect(self._reset)
        for slider in self.sliders:
            slider.valueChanged.connect(self._bend)

    def _lay_out(self) -> None:
        self.tools.setLayout(row(STRETCH, self.learnt, 8, self.group, 4))
        modes = QGridLayout()
        for number, (slider, share) in enumerate(zip(self.sliders, self.shares, strict=True)):
            share.setToolTip(plain_tip("Its share of the variance among these shapes"))
            share.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            share.setFixedWidth(36)
            for place, widget in enumerate((label(str(number + 1), "muted"), slider, share)):
                modes.addWidget(widget, number % 3, place + 4 * (number // 3))
        modes.setColumnMinimumWidth(3, 12)
        self.reset.setStyleSheet("padding: 0; min-height: 0")
        title = label("Main modes", "section")
        heading = row(title, STRETCH, self.reset, 8, self.bend_own)
        scale = row(label("0", "muted"), HeatScale(), self.legend, STRETCH, spacing=6)
        distance = column(label("Distance from the mean", "section"), scale, self.note, STRETCH)
        panels = panel(column(heading, modes, margin=12)), panel(row(distance, margin=12))
        shapes = panel(row(self.grid, margin=6))
        shapes.setFixedWidth(232)
        main = QGridLayout()
        for place, pair in enumerate(zip((self.view, self.heat_view), panels, strict=True)):
            main.addWidget(pair[0], 0, place)
            main.addWidget(pair[1], 1, place)
            main.setColumnStretch(place, 1)
        main.setRowStretch(0, 1)
        self.note.setMinimumWidth(1)  # a long name must not widen the window
        self.extras = [shapes]
        self.setLayout(row(shapes, main))
        self.setFocusProxy(self.grid)

    @property
    def ready(self) -> bool:
        return bool(self._mean.value and self._own.value)

    def set_library(self, library: Library) -> None:
        self._library = library
        groups = library.groups(self.session.selection)
        titles = {key: title for key, (title, _) in groups.items()}
        self._groups = {key: shapes for key, (_, shapes) in groups.items()}
        if [self.group.itemText(n) for n in range(self.group.count())] != list(titles.values()):
            self.group.clear()
            for key, title in titles.items():
                self.group.addItem(title, key)
        self.group.setCurrentIndex(max(self.group.findData(self._group), 0))
        self._module.want("qae_studio.session.statistics")
        if self._studying:
            self._studying.want(self._shapes(), self.learnt.isChecked())
        else:
            self._show()

    def choose(self, group: str) -> None:
        self._group = group
        if self._library:
            self.set_library(self._library)

    def exhibit(self) -> Exhibit | None:
        from qae_studio.workflows.morph import save_mesh

        study, item = self._study, self.view.scene.items.get("shape")
        if not (study and item):
            return None
        writers: dict[str, Callable[[Path], object]] = {
            "mesh": partial(save_mesh, shape=item.shape),
            "mean": lambda path: save_mesh(path, study.mean_shape()),
            "points": study.save_points,
        }
        camera = self.view.camera
        return Exhibit("collection", [item.shape], camera, series=(None,), writers=writers)

    def _shapes(self) -> list[Encoded]:
        return self._groups.get(self.group.currentData(), [])

    def _start(self) -> None:
        if self._module.value:
            self._studying = self._module.value.Studying(self.session)
            self._studying.changed.connect(self._show)
            self._studying.want(self._shapes(), self.learnt.isChecked())

    def _show(self) -> None:
        studying, shapes = self._studying, self._shapes()
        study = studying.study if studying else None
        if study is not self._study:
            self._study, self._paths = study, studying.paths if studying else []
            self._take_study()
        if not study:
            self.grid.set_paths([shape.path for shape in shapes])
            progress = (
                f"Matching {len(shapes):,} shapes… {studying.progress if studying else 0:.0%}"
            )
            failure = studying and studying.error and sentence(studying.error)
            self.view.set_message(failure or progress)
        kinds = {shape.category for shape in shapes} - {None}
        remarks = ["Size is set aside."]
        if study:
            remarks.append(f"The mean is shown by bending {self._paths[study.found.typical].name}.")
        if study and len(self._paths) < len(shapes):
            remarks.append(f"These are {len(self._paths):,} of the {len(shapes):,} shapes.")
        if len(kinds) > 1:
            remarks.append("They are of several kinds, so their mean says little.")
        self.note.setText(" ".join(remarks))

    def _take_study(self) -> None:
        found = self._study.found if self._study else None
        self._mean.clear()
        self._own.clear()
        self._reset()
        shares = [f"{share:.0%}" for share in found.shares] if found else []
        for slider, text, share in zip(
            self.sliders, self.shares, shares + MODES * [""], strict=False
        ):
            slider.setEnabled(bool(share))
            text.setText(share)
        self.grid.distances = dict(zip(self._paths, found.distances, strict=True)) if found else {}
        if found:
            self.grid.set_paths([self._paths[index] for index in found.distances.argsort()[::-1]])
            self.legend.setText(f"{self._farthest():.0%} of its diagonal, or more")
            self.view.set_message("")
            self._want(self._mean, self._paths[found.typical])
            selected = self.shelf.selected
            self._select(selected if selected in self._paths else self.grid.paths[0])

    def _farthest(self) -> float:
        """The top of the scale, which all the shapes share."""
        return max(math.ceil(150 * max(self.grid.distances.values(), default=0)), 1) / 100

    def _want(self, bending: Latest[Bending], path: Path) -> None:
        if self._study and path in self._paths and self.shelf.holds(path):
            bending.want(self._study, self._paths.index(path), self.session.shapes[path])

    def _select(self, path: Path) -> None:
        self.grid.set_marked([path])
        self._want(self._own, path)

    def _show_own(self) -> None:
        own = self._own.value
        if own:
            colours = heat_colours(own.distances / self._farthest())
            self.heat_view.set_scene(radius=framing_radius([own.mesh]))
        self.heat_view.show_item(Item(own.mesh, colours=colours) if own else None)
        self.heat_view.set_caption(f"{self._chosen_name()}: distance from the mean" if own else "")
        self._bend()

    def _chosen_name(self) -> str:
        return next((path.name for path in self.grid.marked), "")

    def _reset(self) -> None:
        for slider in self.sliders:
            slider.setValue(0)

    def _bend(self) -> None:
        is_own = self.bend_own.isChecked()
        bending = (self._own if is_own else self._mean).value
        if not bending:
            self.view.show_item(None)
            self.view.set_caption("")
            return
        deviations = [slider.deviations for slider in self.sliders[: len(bending.modes)]]
        self.view.set_scene(radius=1.1 * framing_radius([bending.mesh]))
        self.view.show_item(Item(bending.bent(deviations, from_mean=not is_own)))
        name = self._chosen_name() if is_own else f"The mean of {len(self._paths):,} shapes"
        self.view.set_caption(name + (", bent along the modes" if any(deviations) else ""))
