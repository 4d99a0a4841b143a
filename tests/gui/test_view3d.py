import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QGuiApplication, QOpenGLContext
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QStackedWidget

from qae_studio.geometry.cubes import voxel_cubes
from qae_studio.geometry.generated.primitives import ball
from qae_studio.geometry.shape import Part, Shape
from qae_studio.gui.theme import theme
from qae_studio.gui.view3d import canvas, meshes, renderer
from qae_studio.gui.view3d.overlay import Line, Marker
from qae_studio.gui.view3d.request import palette_of
from qae_studio.gui.view3d.tools import Tool
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Camera, Item
from qae_studio.workflows.movie import Film
from tests.gui.driving import array_of, pause, pixels, press, wait_until

CUBE = voxel_cubes(np.ones((1, 1, 1), bool))
SOLID = ball(0.4, 24)
BALL = Shape(SOLID.vertices, SOLID.faces)
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def view(tmp_path):
    studio = Studio(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
    view = View3D(studio.renderer)
    view.resize(400, 300)
    view.show()
    yield view
    view.close()
    studio.close()


def drawn(view, **scene):
    view.set_scene(**scene)
    wait_until(lambda: view.is_settled, 60)
    return pixels(view)


def red(picture):
    return picture[..., 0] > picture[..., 2] + 50


def middle_of(mask):
    return np.argwhere(mask).mean(axis=0)[::-1] + 0.5


def mouse(action, view, x, y):
    """Through the native window, so that Qt itself finds the widget that takes it."""
    buttons = () if action is QTest.mouseMove else (LEFT, Qt.KeyboardModifier.NoModifier)
    action(view.windowHandle(), *buttons, QPoint(round(x), round(y)))


class Landmark(Tool):
    """A red marker that is dragged over the surface."""

    def __init__(self, view):
        self.view, self.hovered, self.ends = view, None, []

    def hover(self, pointer):
        self.hovered = pointer and pointer.hit and pointer.hit.name

    def press(self, pointer):
        return pointer.hit is not None

    def drag(self, pointer):
        self.view.set_overlay("landmark", [Marker(pointer.hit.point, "#ff0000")])

    def release(self, pointer):
        self.ends.append("released")

    def cancel(self):
        self.ends.append("cancelled")


@pytest.mark.parametrize("camera", [Camera(), Camera(-120, 50, zoom=1.4, pan=(0.2, -0.1))])
def test_shapes_are_drawn_where_the_floor_and_the_mouse_expect_them(view, camera):
    matrix = np.diag([0.1, 0.1, 0.1, 1])
    matrix[:3, 3] = 0.3, 0.2, -0.25
    picture = drawn(view, items={"a": Item(CUBE, matrix, "#ff0000")}, camera=camera)
    found = middle_of(red(picture))
    assert (
        np.abs(found / view.devicePixelRatioF() - view.projection().pixels(matrix[:3, 3])).max() < 1
    )


def test_a_texture_is_the_right_way_up_and_can_be_replaced_by_a_plain_colour(view):
    image = Image.new("RGB", (8, 8), "blue")
    image.paste("red", (0, 0, 4, 4))
    image.save(stream := io.BytesIO(), "PNG")
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
    vertices, faces = np.c_[uv - 0.5, np.zeros(4)], np.array([(0, 1, 2), (0, 2, 3)])
    shape = Shape(vertices, faces, parts=(Part(vertices, faces, uv=uv, texture=stream.getvalue()),))
    picture = drawn(view, items={"a": Item(shape)}, camera=Camera(0, 0))
    assert (np.median(np.argwhere(red(picture)), axis=0) < np.array(picture.shape[:2]) * 0.4).all()
    assert not red(drawn(view, items={"a": Item(shape, colour="#00ff00")})).any()


def test_points_vertex_colours_and_nothing_at_all_are_drawn(view):
    points = np.random.default_rng(0).random((500, 3)) - 0.5
    item = Item(Shape(points), colours=np.full((500, 3), (255, 0, 0), np.uint8))
    assert red(drawn(view, items={"a": item})).mean() > 0.02
    assert not red(drawn(view, items={"a": Item(Shape(np.empty((0, 3))))})).any()
    assert not view.screenshot().isNull()


def test_dragging_orbits_and_a_double_click_goes_back(view):
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=QPoint(100, 100))
    QTest.mouseMove(view, QPoint(150, 120))
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=QPoint(150, 120))
    assert view.camera.azimuth < view.home.azimuth and view.camera.elevation > view.home.elevation
    QTest.mouseDClick(view, Qt.MouseButton.LeftButton)
    assert view.camera == view.home


@pytest.mark.parametrize("shape", [BALL, Shape(np.eye(3) * 0.25, cell_size=0.25)])
def test_what_is_picked_is_what_is_drawn(view, shape):
    matrix = np.array([(0, 0.8, 0, 0.1), (0, 0, 0.8, 0), (0.8, 0, 0, -0.1), (0, 0, 0, 1)])
    covered = red(drawn(view, items={"a": Item(shape, matrix, "#ff0000")}))[5::10, 5::10]
    places = [(10 * x + 5.5, 10 * y + 5.5) for y, x in np.ndindex(covered.shape)]
    picked = np.array([view.pick(QPointF(*place)) is not None for place in places])
    assert covered.sum() > 30 and (picked != covered.ravel()).sum() < 0.06 * covered.sum()


def test_a_tool_takes_the_mouse_on_a_shape_and_leaves_it_to_the_camera_elsewhere(view):
    drawn(view, items={"ball": Item(BALL, colour="#0000ff")})
    mouse(QTest.mouseRelease, view, 5, 5)  # QTest leaves the button down after a double click
    view.set_tool(tool := Landmark(view))
    view.clicked.connect(tool.ends.append)
    view.frame_shown.connect(tool.ends.append)  # an overlay does not draw the shapes again
    mouse(QTest.mouseMove, view, 200, 150)
    assert tool.hovered == "ball"
    mouse(QTest.mousePress, view, 200, 150)
    mouse(QTest.mouseMove, view, 230, 130)
    mouse(QTest.mouseRelease, view, 230, 130)
    assert np.abs(middle_of(red(drawn(view))) - (230, 130)).max() < 1
    assert view.camera == view.home and tool.ends == ["released"]

    mouse(QTest.mouseMove, view, 20, 20)
    assert tool.hovered is None
    mouse(QTest.mousePress, view, 20, 20)
    mouse(QTest.mouseMove, view, 100, 20)
    mouse(QTest.mouseRelease, view, 100, 20)
    assert view.camera != view.home and middle_of(red(drawn(view)))[0] > 250


def test_escape_cancels_a_drag_and_the_camera_stays_still(view):
    drawn(view, items={"ball": Item(BALL, colour="#0000ff")})
    view.activateWindow()
    wait_until(view.isActiveWindow)
    view.set_tool(tool := Landmark(view))
    mouse(QTest.mousePress, view, 200, 150)
    press(view, "Esc")
    mouse(QTest.mouseMove, view, 230, 130)
    mouse(QTest.mouseRelease, view, 230, 130)
    assert tool.ends == ["cancelled"] and view.camera == view.home and not red(drawn(view)).any()


def test_a_line_inside_a_shape_is_drawn_on_top_until_it_is_taken_away(view):
    view.set_overlay("axis", [Line(np.array([(0, -0.3, 0), (0, 0.3, 0)]), "#ff0000")])
    picture = drawn(view, items={"a": Item(CUBE, colour="#0000ff")})
    assert red(picture)[110:190, 200].all()
    view.set_overlay("axis", [])
    assert not red(drawn(view)).any()


def test_a_mesh_bent_and_painted_in_place_looks_like_a_new_one(view, monkeypatch):
    def painted(shape, red_above):
        colours = np.where(shape.vertices[:, 1:2] > red_above, (255, 0, 0), (0, 0, 255))
        return {"a": Item(shape, colours=colours.astype(np.uint8), smooth=True)}

    bent = replace(BALL, vertices=BALL.vertices * (1.5, 0.6, 1))
    expected = drawn(view, items=painted(replace(bent, faces=bent.faces.copy()), 0))
    assert not red(drawn(view, items=painted(BALL, 1))).any()
    monkeypatch.setattr(canvas, "Mesh", None)  # making another would fail
    assert red(expected).mean() > 0.03
    assert np.abs(drawn(view, items=painted(bent, 0)) - expected).max() < 3


def test_a_creased_mesh_follows_in_place_while_it_moves(view):
    drawn(view, items={"a": Item(CUBE, colour="#ff0000")})
    small = replace(CUBE, vertices=CUBE.vertices / 10 + 0.3)
    view.set_items({"a": Item(small, colour="#ff0000")})
    found = middle_of(red(pixels(view)))
    assert np.abs(found - view.projection().pixels(np.full(3, 0.3))).max() < 1


def test_a_heavy_mesh_is_prepared_in_the_background_and_has_a_draft(view, monkeypatch):
    monkeypatch.setattr(canvas, "_EFFORT_A_FRAME", 10)
    monkeypatch.setattr(meshes, "MOST_FACES_IN_A_DRAFT", 10)
    drawn(view)
    view.set_items({"a": Item(BALL.moved(4 * np.eye(3)), np.eye(3) / 4, "#ff0000")})
    assert not red(pixels(view)).any()
    whole = red(drawn(view))
    view.set_camera(view.camera.orbited(90, 0))
    assert whole.mean() > 0.1 and (red(pixels(view)) != whole).mean() < 0.005


def test_an_exported_still_looks_like_the_screen(view):
    view.resize(300, 300)
    bean = BALL.moved(np.diag([1.2, 0.5 / 0.4 * 2 / 3, 0.6]))
    view.show_item(Item(bean, colour=theme.colours.series[0], smooth=True))
    drawn(view, camera=Camera(-50, 30, zoom=0.9, pan=(0.05, 0.1)))
    still = Film(300, view.camera, palette_of(theme.colours)).picture(bean)
    difference = np.abs(array_of(view.screenshot()) - still).max(axis=2)
    assert difference.mean() < 2.5 and (difference > 24).mean() < 0.005


def test_a_fault_while_drawing_is_reported_and_the_view_goes_on(view, qtbot):
    with qtbot.captureExceptions() as faults:
        drawn(view, items={"a": Item(CUBE, colour="no colour")})
    assert faults and red(drawn(view, items={"a": Item(CUBE, colour="#ff0000")})).any()


@pytest.mark.parametrize("drivers", [(), ("",)], ids=["as a graphics card", "as software"])
def test_a_first_view_reaches_the_screen_without_reopening_its_window(
    drivers, tmp_path, monkeypatch
):
    monkeypatch.setattr(renderer, "_SOFTWARE", drivers)
    studio = Studio(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
    window = QStackedWidget()
    views = [View3D(studio.renderer) for _ in range(2)]
    for view in views:
        window.addWidget(view)
    window.resize(300, 200)
    window.show()
    native = window.winId()

    def is_red():
        return red(array_of(QGuiApplication.primaryScreen().grabWindow(native).toImage())).any()

    try:
        drawn(views[0], items={"a": Item(CUBE, colour="#ff0000")})
        assert window.winId() == native
        wait_until(is_red, 20)
        window.setCurrentIndex(1)
        wait_until(lambda: views[1].is_settled and not is_red(), 20)
        window.setCurrentIndex(0)
        wait_until(is_red, 20)
    finally:
        window.close()
        studio.close()


def test_without_opengl_the_window_says_so(open_window, monkeypatch):
    monkeypatch.setattr(QOpenGLContext, "create", lambda self: False)
    window = open_window()
    wait_until(lambda: "OpenGL 3.2 is not available" in window.status.message.text())
    view = View3D(window.studio.renderer)
    view.resize(400, 300)
    pause(0.01)
    assert (pixels(view).max(axis=2) > 130).any()  # the same words, where the shapes would be
