from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from qae_studio.geometry.shape import Part, Shape
from qae_studio.geometry.viewing import view_from
from qae_studio.render.raster import render_picture, render_scene
from qae_studio.render.scene import Camera, Item, Projection, Scene

FRONT = view_from(0, 0)
CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0.0]])
SQUARE = Shape(CORNERS, np.array([[0, 1, 2], [0, 2, 3]]))


def front(shape, **options):
    return render_picture(shape, size=40, view=FRONT, **options).astype(int)


def facing(item, radius=1.1):
    scene = Scene({"a": item}, Camera(0, 0), radius=radius, floor=None)
    return render_scene(scene, 40, 40, backdrop=False).astype(int)


def painted(**looks):
    return replace(SQUARE, parts=(Part(SQUARE.vertices, SQUARE.faces, **looks),))


def test_a_shape_is_fitted_whatever_its_units_place_winding_or_stray_vertices():
    picture = front(SQUARE)
    assert (picture[2:38, 2:38, 3] == 255).all()
    assert picture[..., 3].sum() == 255 * 36 * 36
    far = np.vstack([CORNERS * 1e-3 + 1e4, [0, 0, 0]])
    assert np.abs(front(Shape(far, SQUARE.faces[:, ::-1])) - picture).max() <= 1


def test_a_radius_fixes_the_frame_with_x_right_and_y_up():
    alpha = facing(Item(Shape(CORNERS + np.array([1, 1, 0]), SQUARE.faces)), radius=2)[..., 3]
    assert (alpha[:20, 20:] == 255).all()
    assert alpha.sum() == 255 * 400


def test_edges_are_soft_and_keep_their_colour():
    picture = front(replace(SQUARE, faces=SQUARE.faces[:1]))
    soft = picture[(picture[..., 3] > 0) & (picture[..., 3] < 255)]
    assert len(soft) > 20
    assert np.abs(soft[:, :3] - picture[30, 30, :3]).max() < 6


def test_the_nearer_part_hides_the_other():
    red = Part(CORNERS + np.array([0, 0, 1]), SQUARE.faces, colour=(1, 0, 0))
    blue = Part(CORNERS, SQUARE.faces, colour=(0, 0, 1))
    shape = replace(SQUARE, parts=(blue, red))
    assert front(shape)[20, 20, :3].argmax() == 0
    assert render_picture(shape, size=40, view=view_from(180, 0))[20, 20, :3].argmax() == 2


def test_vertex_colours_and_textures_land_where_they_belong():
    image = Image.new("RGB", (2, 2), "blue")
    image.putpixel((0, 0), (255, 0, 0))
    stream = BytesIO()
    image.save(stream, "PNG")
    colours = np.array([[0, 0, 255]] * 3 + [[255, 0, 0]], np.uint8)
    textured = painted(uv=(CORNERS[:, :2] + 1) / 2, texture=stream.getvalue())
    for shape in (textured, painted(vertex_colours=colours)):
        channel = front(shape)[..., :3].argmax(axis=2)
        assert [channel[5, 5], channel[5, 34], channel[34, 5]] == [0, 2, 2]


def test_a_broken_texture_leaves_the_colour():
    shape = painted(colour=(0, 1, 0), uv=CORNERS[:, :2], texture=b"not an image")
    assert front(shape)[20, 20, :3].argmax() == 1


def test_cells_are_solid_cubes_and_points_are_dots():
    centres = np.argwhere(np.ones((2, 2, 2))) * 1.0
    assert (front(Shape(centres, cell_size=1))[2:38, 2:38, 3] == 255).all()
    dots = front(Shape(centres))[..., 3]
    assert dots[2, 2] > 0
    assert dots[20, 20] == 0


def test_the_three_sides_of_a_cube_differ():
    picture = render_picture(Shape(np.zeros((1, 3)), cell_size=1), size=40).astype(int)
    top, ahead, side = picture[8, 20, 0], picture[25, 12, 0], picture[25, 32, 0]
    assert top > ahead + 10 > side + 20


def test_smooth_shading_blends_across_a_fold():
    folded = replace(SQUARE, vertices=CORNERS + np.outer([0, 1, 0, 1], [0, 0, -0.8]))
    flat, smooth = (np.diff(facing(Item(folded, smooth=s))[20, 5:35, 0]) for s in (False, True))
    assert np.abs(smooth).max() < np.abs(flat).max() / 3


def test_a_gentle_bend_is_smooth_though_a_crease_meets_it():
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    rim = np.column_stack([np.sin(angles), np.ones(16), np.cos(angles)])
    this, following = np.arange(16), np.roll(np.arange(16), -1)
    side = [np.c_[this, this + 16, following], np.c_[following, this + 16, following + 16]]
    lid = np.c_[np.full(16, 32), this, following]
    can = Shape(np.vstack([rim, rim * (1, -1, 1), (0, 1, 0)]), np.vstack([*side, lid]))
    row = render_picture(can, size=120)[75, 35:85, 0].astype(int)
    assert np.ptp(row) > 40 and np.abs(np.diff(row)).max() < 6


def test_a_translucent_item_tints_what_is_behind_it_only():
    def at(depth):
        ghost = Item(Shape(CORNERS + np.array([0, 0, depth]), SQUARE.faces), None, "#ff0000")
        items = {"a": Item(SQUARE, colour="#0000ff"), "b": replace(ghost, opacity=0.5)}
        return render_scene(Scene(items, Camera(0, 0), floor=None), 60, 40)[20, 30]

    assert at(-0.1)[0] < 50 and at(0.1)[0] > 90 and at(0.1)[2] > 90


def test_a_shadow_lies_on_the_floor_straight_below_its_shape():
    below = np.array([0.4, -0.5, -0.2])
    slab = Shape(CORNERS[:, [0, 2, 1]] * 0.15 + below + (0, 0.3, 0), SQUARE.faces)
    scene = Scene({"a": Item(slab)}, Camera(-30, 25))
    picture = render_scene(scene, 160, 120, backdrop=False)
    shade = np.argwhere((picture[..., 3] > 3) & (picture[..., :3] < 5).all(axis=2))
    expected = Projection(scene, 160, 120).pixels(below)
    assert np.abs(shade.mean(axis=0)[::-1] + 0.5 - expected).max() < 1.5


@pytest.mark.parametrize("shape", [Shape(np.empty((0, 3))), replace(SQUARE, vertices=CORNERS * 0)])
def test_nothing_to_draw_is_a_clear_picture(shape):
    assert not front(shape).any()
