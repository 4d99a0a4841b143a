from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

import qae_studio as qae
from benchmarks.interpolate import largest_piece
from qae_studio.bundled import SAMPLES
from qae_studio.files.meshes import read_shape
from qae_studio.geometry.cube import ROTATIONS, rotate_grid
from qae_studio.geometry.generated import generate
from qae_studio.geometry.smoothing import smooth_surface
from qae_studio.geometry.voxels import voxelise
from qae_studio.inference import decoding
from qae_studio.inference.models import fine_decoder, open_baseline
from qae_studio.inference.surfaces import SurfaceDecoder, reconstructed_surface
from qae_studio.modalities import MESH


@pytest.fixture(scope="module")
def chairs(model):
    return [voxelise(generate("chair", seed), model.resolution) for seed in (1, 2)]


@pytest.fixture(scope="module")
def baseline():
    return open_baseline("cpu")


def overlap(grid, surface):
    solid = voxelise(surface, len(grid))
    return (grid & solid).sum() / (grid | solid).sum()


@pytest.mark.parametrize("turn", range(24))
def test_decoded_shapes_stand_as_the_user_has_turned_both_ends(model, chairs, turn):
    turned = [rotate_grid(grid, turn) for grid in chairs]
    assert MESH.between(model, turned).decoder.turn == turn


def test_each_end_is_its_own_shape(model, chairs):
    car = voxelise(generate("car", 1), model.resolution)
    first, last = MESH.between(model, [chairs[0], car]).surfaces(2)
    assert overlap(chairs[0], first) > overlap(chairs[0], last)
    assert overlap(car, last) > overlap(car, first)


@pytest.mark.parametrize("turn", [0, 9])
def test_a_fine_reconstruction_lies_on_its_grid(model, baseline, chairs, turn):
    grid = rotate_grid(chairs[0], turn)
    for each in (model, baseline):
        assert fine_decoder(each)
        surface = reconstructed_surface(each, grid)
        assert np.argmax([overlap(rotate_grid(grid, g), surface) for g in range(24)]) == 0


def test_the_opening_pair_is_one_piece_all_the_way(model):
    ends = qae.encode([SAMPLES / "windsor-chair.glb", SAMPLES / "shell-chair.glb"])
    steps = decoding.Interpolation(SurfaceDecoder(model), ends).surfaces(11)
    assert [largest_piece(step)[0] for step in steps] == [1] * 11


def test_a_copy_keeps_the_fine_decoder_and_other_weights_decode_as_before(model, chairs):
    assert fine_decoder(replace(model, temperature=2.0))
    own = replace(model, network=deepcopy(model.network))
    own.network.decoder.emptiness += 0.1
    codes = own.encode(np.stack(chairs))
    coarse = smooth_surface(own.decode(codes[:1])[0], own.surface_level)
    np.testing.assert_array_equal(SurfaceDecoder(own).surface(codes[0]).vertices, coarse.vertices)


def test_the_plain_autoencoder_gets_the_shapes_as_they_lay(baseline, chairs):
    lying = [rotate_grid(grid, turn) for grid, turn in zip(chairs, (9, 16), strict=True)]
    line = MESH.plain_between(baseline, chairs, [ROTATIONS[9].T, ROTATIONS[16].T])
    np.testing.assert_allclose(line.codes, baseline.encode(np.stack(lying)), atol=1e-5)


def test_the_plain_autoencoder_is_for_chairs_only(model, baseline):
    assert decoding.why_no_baseline(model, baseline, ["chair", "chair"]) == ""
    for other in ("car", None):
        assert "chairs only" in decoding.why_no_baseline(model, baseline, ["chair", other])


def test_the_first_pair_is_never_two_copies_of_one_shape(model, chairs):
    grids = np.stack([chairs[0], chairs[0], chairs[0], chairs[1]])
    assert 3 in MESH.striking_pair(model, model.encode(grids), grids, ROTATIONS[:4])


def test_a_part_that_the_model_misses_has_the_largest_error(model):
    grid = voxelise(generate("car", 1), model.resolution)
    grid[:2, -2:, :2] = True  # a speck high above the car
    found = MESH.compare(model, grid)
    assert found.source.vertices[found.missed.argmax(), 1] > 0.4
    assert np.median(found.missed) < found.missed.max() / 4
    assert 0.4 < found.overlap < 1


@pytest.mark.parametrize(("suffix", "axis"), [(".obj", 1), (".stl", 2)])
def test_a_saved_mesh_stands_as_its_format_expects(tmp_path, suffix, axis):
    chair, path = generate("chair", 0), tmp_path / f"a{suffix}"
    MESH.save(path, chair)
    assert read_shape(path).bounds()[:, axis] == pytest.approx(chair.bounds()[:, 1], abs=1e-5)
