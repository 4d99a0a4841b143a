"""The three large views: the source, the reference space and one match."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QStackedWidget, QWidget

from qae_studio.geometry.generated.primitives import ball
from qae_studio.geometry.shape import Shape
from qae_studio.gui.actions import action
from qae_studio.gui.match.canvas import Canvas
from qae_studio.gui.match.marks import COLOURS, Kind, kinds_of, mark_label
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.widgets import ElidedLabel, column, holder, label, row, tool_button
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Item
from qae_studio.session.matching import Matching
from qae_studio.workflows.match.points import Subject
from qae_studio.workflows.match.views import MeshView

_ZOOM_STEP = 1.6
_BEAD = ball(0.032, 14)


class Pane(QWidget):
    def __init__(self, kind: Kind, title: str, *tools: QWidget) -> None:
        super().__init__()
        self.canvas = canvas = Canvas(editable=kind != "reference", named=kind == "source")
        self.name = ElidedLabel(role="muted")
        self.stack = QStackedWidget()
        self.stack.addWidget(canvas)
        heading = row(mark_label(kind), label(title, "heading"), 2, self.name, *tools, spacing=3)
        heading.setStretchFactor(self.name, 1)
        if kind == "source":
            for name, factor, glyph, keys in (
                ("Zoom out", 1 / _ZOOM_STEP, "magnifying-glass-minus", ("-",)),
                ("Zoom in", _ZOOM_STEP, "magnifying-glass-plus", ("+", "=")),
            ):
                zoom = action(self, name, partial(canvas.zoom_by, factor), *keys, glyph=glyph)
                heading.addWidget(tool_button(zoom))
        bar = holder(heading)
        bar.setFixedHeight(32)
        self.setLayout(column(bar, self.stack, spacing=2))


class MeshPoints(View3D):
    """A mesh with its matches, lifted onto it."""

    def __init__(self, studio: Studio) -> None:
        super().__init__(studio.renderer)
        self._session = studio.session

    def display(self, matching: Matching, subject: Subject) -> None:
        loaded = self._session.shapes.get(subject.path)
        if not (loaded and isinstance(subject.view, MeshView)):
            return
        matrix = loaded.fitted(self._session.rotation(subject.path))
        low, high = subject.view.bounds
        lifted = [each.position for each in matching.reference.on_mesh(subject, "")]
        places = (np.reshape(lifted, (-1, 3)) - (low + high) / 2) / (high - low).max()
        places = places @ matrix[:3, :3].T + matrix[:3, 3]
        colours = np.array([COLOURS[kind] for kind in kinds_of(matching.matches(subject), False)])
        items = {"shape": Item(loaded.preview, matrix)}
        for colour in map(str, set(colours)):
            beads = _beads(places[colours == colour])
            items[colour] = Item(beads, colour=colour, smooth=True, shadow=False)
        outline = loaded.placed(matrix)
        radius = 1.08 * float(np.linalg.norm(outline, axis=1).max())
        self.set_scene(items=items, floor=float(outline[:, 1].min()), radius=radius)


def _beads(places: np.ndarray) -> Shape:
    firsts = len(_BEAD.vertices) * np.arange(len(places))[:, None, None]
    faces = (firsts + _BEAD.faces).reshape(-1, 3).astype(np.int32)
    return Shape((places[:, None] + _BEAD.vertices).reshape(-1, 3), faces)
