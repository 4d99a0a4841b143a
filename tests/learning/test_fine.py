import numpy as np
import pytest

from qae_studio import bundled
from qae_studio.files.fine_decoder_file import load_fine_decoder, save_fine_decoder
from qae_studio.files.tensor_file import reading_tensors
from qae_studio.geometry.generated import generate
from qae_studio.geometry.generated.primitives import box
from qae_studio.geometry.shape import Shape
from qae_studio.geometry.voxels import iou, voxelise
from qae_studio.inference.models import open_baseline
from qae_studio.learning.fine.solids import FULL, coarse_grid, coverage, lesson, packed_solid
from qae_studio.learning.fine.training import FineTrainer
from qae_studio.learning.settings import TrainSettings


@pytest.fixture(scope="module")
def chair():
    return packed_solid(generate("chair", 1))


def test_the_encoder_is_given_what_it_would_see_of_the_mesh(chair):
    assert iou(coarse_grid(coverage(chair)), voxelise(generate("chair", 1), 32)) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_distorted_sheet_still_fills_the_grid_and_is_taught_a_cell_thick(seed):
    sheet = box((0, 1), (0, 0.001), (0, 0.7))
    solid = packed_solid(Shape(sheet.vertices, sheet.faces))
    target, thin = lesson(coverage(solid, np.random.default_rng(seed)))
    assert np.ptp(np.argwhere(target), axis=0).max() == 63
    assert target[20:44, :, 20:44].sum(axis=1).min() >= FULL
    assert (thin == target).all()


def test_it_learns_a_shape_leaves_the_model_alone_and_serves_no_other(model, chair, tmp_path):
    codes = np.random.default_rng(0).normal(size=(1, 128))
    before = model.decode(codes)
    settings = TrainSettings(steps=16, batch_size=2, optimiser="adam")
    trainer = FineTrainer(model, [chair], np.ones(1), settings)
    errors = [trainer.train_step() for _ in range(settings.steps)]
    assert errors[-1] < 0.9 * errors[0]
    assert (model.decode(codes) == before).all()

    save_fine_decoder(trainer.network, model, trainer.step, tmp_path / "fine")
    both = trainer.network, load_fine_decoder(tmp_path / "fine", model)
    np.testing.assert_allclose(
        *(n.decode(model.network.decoder, codes[0]) for n in both), atol=0.02
    )
    assert load_fine_decoder(tmp_path / "fine", open_baseline("cpu")) is None


@pytest.mark.parametrize("path", bundled.FINE_DECODERS)
def test_the_shipped_ones_state_their_terms(path):
    with reading_tensors(path, "fine_decoder", 1) as (_, description):
        assert "ModelNet" in description["terms"]
