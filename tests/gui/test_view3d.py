import io

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QOpenGLContext
from PySide6.QtTest import QTest

from qae_studio.geometry.shape import Part, Shape
from qae_studio.gui.view3d.view import View3D
from qae_studio.gui.workspace import Studio
from qae_studio.render.scene import Camera, Item
from qae_studio.session.preview import voxel_cubes
from tests.gui.driving import pause, pixels, wait_until

CUBE = voxel_cubes(np.ones((1, 1, 1), bool))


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
    wait_until(lambda: view.is_settled)
    return pixels(view)


def red(picture):
    return picture[..., 0] > picture[..., 2] + 50


@pytest.mark.parametrize("camera", [Camera(), Camera(-120, 50, zoom=1.4, pan=(0.2, -0.1))])
def test_shapes_are_drawn_where_the_floor_and_the_mouse_expect_them(view, camera):
    matrix = np.diag([0.1, 0.1, 0.1, 1])
    matrix[:3, 3] = 0.3, 0.2, -0.25
    picture = drawn(view, items={"a": Item(CUBE, matrix, "#ff0000")}, camera=camera)
    found = np.argwhere(red(picture)).mean(axis=0)[::-1] + 0.5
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


def test_without_opengl_the_window_says_so(open_window, monkeypatch):
    monkeypatch.setattr(QOpenGLContext, "create", lambda self: False)
    window = open_window()
    wait_until(lambda: "OpenGL 3.2 is not available" in window.status.message.text())
    view = View3D(window.studio.renderer)
    view.resize(400, 300)
    pause(0.01)
    assert (pixels(view).max(axis=2) > 130).any()  # the same words, where the shapes would be
