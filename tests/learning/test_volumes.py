import numpy as np
import pytest
import torch
from scipy import ndimage

from qae_studio import bundled
from qae_studio.errors import UsageError
from qae_studio.geometry.generated import generate
from qae_studio.geometry.packing import pack
from qae_studio.geometry.voxels import shell_cells, voxelise
from qae_studio.inference.correspond.learnt import stretched
from qae_studio.inference.models import open_model
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.domains.volumes import with_halos
from qae_studio.learning.settings import TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.transforms.family import orbit_of
from qae_studio.transforms.warps_family import VolumeWarps


@pytest.fixture(scope="module")
def solids():
    kinds = "chair", "car"
    return np.stack([voxelise(stretched(generate(kind, 1)), 32) for kind in kinds])


@pytest.fixture(scope="module")
def grids(solids):
    return with_halos(torch.tensor(solids).float())


@pytest.fixture(scope="module")
def shipped():
    return open_model(bundled.WARPS_MODEL, "cpu", "volume")


def test_a_halo_fades_with_the_distance(solids, grids):
    distances = ndimage.distance_transform_cdt(~solids[0], "taxicab")
    np.testing.assert_allclose(grids[0], np.exp(-distances / 2), atol=0.02)


def test_shared_views_are_the_orbit(grids):
    family = VolumeWarps()
    members = family.sample(3, np.random.default_rng(0))
    expected = orbit_of(family, grids, members).transpose(0, 1)
    torch.testing.assert_close(family.views(grids, members), expected)


def test_volumes_train_in_the_one_loop(shipped):
    shell = shell_cells(stretched(generate("chair", 1)), 32)
    data = Dataset([Example(pack(shell))], 32, torch.device("cpu"))
    settings = TrainSettings.usual(
        "volume", steps=8, batch_size=1, learning_rate=3e-4, distort=False
    )
    trainer = Trainer(data, data, [Category("chair")], settings)
    trainer.model.network.load_state_dict(shipped.network.state_dict())
    list(trainer.run())
    assert trainer.history[-1].validation < trainer.history[0].validation


def test_the_shipped_code_holds_the_kind_and_hardly_a_warp(shipped, grids):
    warped = shipped.family.transform(grids, shipped.family.sample(2, np.random.default_rng(1)))
    codes, moved = shipped.encode(grids.numpy()), shipped.encode(warped.numpy())
    assert np.linalg.norm(codes - moved, axis=1).max() < np.linalg.norm(codes[0] - codes[1]) / 4
    chair = grids[:1].numpy()
    errors = [
        np.square(d - chair).mean() for d in (shipped.reconstruct(chair), shipped.decode(codes))
    ]
    assert errors[0] < errors[1]
    with pytest.raises(UsageError, match=r"a model of volumes.*needs one of voxels"):
        open_model(bundled.WARPS_MODEL)
