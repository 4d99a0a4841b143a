import io

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from qae_studio.errors import UsageError
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import ROTATIONS, YAWS
from qae_studio.geometry.distance import Nearest
from qae_studio.geometry.generated import generate
from qae_studio.geometry.pose import Candidate, Pose
from qae_studio.geometry.shape import Part, Shape
from qae_studio.inference.correspond.facing import face_alike
from qae_studio.workflows.morph import morph_steps, save_mesh

SURE = Pose(np.eye(3), None, 1, "aligned")


def front_in_doubt(rotation):
    candidates = tuple(Candidate(ROTATIONS[yaw] @ rotation, 0.25) for yaw in YAWS)
    return Pose(rotation, None, 0.25, "unsure", candidates=candidates)


def shuffled_soup(shape):
    """As an STL file might hold it."""
    faces = np.random.default_rng(0).permutation(shape.faces)
    return Shape(shape.vertices[faces.ravel()].round(4), np.arange(faces.size).reshape(-1, 3))


@pytest.mark.parametrize("yaw", YAWS)
def test_the_shape_whose_front_is_in_doubt_is_turned_to_face_as_the_other(yaw):
    chairs = generate("chair", 1), generate("chair", 2)
    for poses in ((SURE, front_in_doubt(ROTATIONS[yaw])), (front_in_doubt(ROTATIONS[yaw]), SURE)):
        assert np.allclose(face_alike(chairs, poses), np.eye(3))


def test_certain_poses_are_kept():
    turned = Pose(ROTATIONS[YAWS[1]], None, 1, "aligned")
    found = face_alike((generate("chair", 1), generate("chair", 2)), (SURE, turned))
    assert np.allclose(found, [SURE.rotation, turned.rotation])


@pytest.mark.parametrize("kind", ["chair", "table"])
@pytest.mark.parametrize("stored", [lambda shape: shape, shuffled_soup])
def test_a_turned_copy_is_laid_on_its_original_whatever_its_pose_says(kind, stored):
    shape = generate(kind, 3)
    copy = stored(shape.moved(7 * Rotation.from_rotvec([0.3, 2, -1]).as_matrix()))
    ours, theirs = face_alike((shape, copy), (SURE, SURE))
    assert KDTree(shape.vertices @ ours.T).query(copy.vertices @ theirs.T / 7)[0].max() < 1e-3


def test_a_shape_with_a_turned_copy_of_itself_does_not_move(model):
    shape = generate("toilet", 1)
    copy = shuffled_soup(shape.moved(7 * Rotation.from_rotvec([1, 0.2, 0.5]).as_matrix()))
    first, *others = morph_steps(shape, copy, 5, model)
    assert np.isclose(first.extents().max(), 1) and np.allclose(first.bounds().sum(axis=0), 0)
    for step in others:
        some = step.vertices[::20]
        assert np.abs(Nearest(first)(some, 64).points - some).mean() < 1e-4
        assert step.face_areas().sum() == pytest.approx(first.face_areas().sum(), rel=1e-3)


def test_a_texture_is_kept_in_a_glb_and_baked_into_a_ply(tmp_path):
    Image.fromarray(np.uint8([[(255, 0, 0), (0, 0, 255)]])).save(image := io.BytesIO(), "png")
    corners, faces = np.array([(0, 0, 0), (0.99, 0, 0), (0, 0.99, 0)]), np.array([(0, 1, 2)])
    part = Part(corners, faces, uv=corners[:, :2], texture=image.getvalue())
    for name in ("a.glb", "a.ply"):
        save_mesh(tmp_path / name, Shape(corners, faces, parts=(part,)))
    assert read_shape(tmp_path / "a.glb", appearance=True).parts[0].texture == part.texture
    (plain,) = read_shape(tmp_path / "a.ply", appearance=True).parts
    assert np.array_equal(plain.vertex_colours[:, 2] > 0, plain.vertices[:, 0] > 0.5)


def test_a_cloud_is_saved_where_the_format_holds_one(tmp_path):
    cloud = Shape(generate("chair", 1).vertices)
    save_mesh(tmp_path / "a.ply", cloud)
    assert len(read_shape(tmp_path / "a.ply").vertices) == len(cloud.vertices)
    with pytest.raises(UsageError, match="point cloud"):
        save_mesh(tmp_path / "a.stl", cloud)
