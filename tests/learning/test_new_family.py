"""A new family is one file, such as this, and one row of a table."""

import numpy as np
import pytest
import torch

from qae_studio.files.checkpoint import checkpoint_options, restore_checkpoint, save_checkpoint
from qae_studio.geometry.depth import as_bytes
from qae_studio.geometry.packing import pack
from qae_studio.learning.dataset import Category, Dataset, Example
from qae_studio.learning.domains import Domain, PosedDomain, domain_of
from qae_studio.learning.domains.own_group import register_group
from qae_studio.learning.network import Architecture, PictureEncoder
from qae_studio.learning.settings import DOMAINS, DomainRow, TrainSettings
from qae_studio.learning.training import Trainer
from qae_studio.transforms.family import orbit_of
from tests.depth_images import upright


class Dimming:
    """A continuous family, whose members are factors."""

    def identity(self, count):
        return torch.ones(count)

    def transform(self, inputs, members):
        return inputs * members[:, None, None]

    def sample(self, count, random):
        return torch.tensor(random.uniform(0.5, 1, count)).float()

    def closest(self, inputs, targets):
        return ((inputs * targets).sum(dim=(1, 2)) / inputs.square().sum(dim=(1, 2))).clamp(0.5, 1)


class DimmedPictures(Domain):
    distance, family = "mse", Dimming()

    def architecture(self, categories):
        return Architecture(64, self.settings.latent_size, categories, (8, 8, 8), 16, (8, 8, 8), 2)

    def encoder(self, architecture):
        def orbit(pictures, members):
            return orbit_of(self.family, pictures[:, ::2, ::2], members)

        return PictureEncoder(orbit, architecture.encoder_widths, architecture.view_size)

    def members(self, random=None):
        return self.family.sample(3, random or np.random.default_rng(0))

    def inputs(self, data, indices):
        return data.pictures(indices)

    def distortions(self, layout, random):
        return {}

    def augment(self, batch):
        return batch["shapes"] / 255, batch["shapes"] / 255


@pytest.fixture(autouse=True)
def the_table_as_it_was():
    names = set(DOMAINS)
    yield
    for name in set(DOMAINS) - names:
        del DOMAINS[name]


def pictures():
    examples = [Example(pack(as_bytes(upright(seed)))) for seed in range(4)]
    return Dataset(examples, 64, torch.device("cpu"))


def trained(name, data, tmp_path):
    settings = TrainSettings.usual(name, steps=16, batch_size=4, resolution=16, optimiser="adam")
    first, second = (Trainer(data, data, [Category("chair")], settings) for _ in range(2))
    list(first.run(previews=True))
    assert first.history[-1].validation < first.history[0].validation
    save_checkpoint(first, tmp_path / "run")
    assert checkpoint_options(tmp_path / "run").settings == settings
    restore_checkpoint(second, tmp_path / "run")
    assert second.finish().fingerprint == first.finish().fingerprint
    return first.finish()


def test_a_row_is_all_that_a_new_domain_needs(tmp_path):
    DOMAINS["dimmed"] = DomainRow(DimmedPictures, "dimmed pictures", {"latent_size": 4})
    model = trained("dimmed", pictures(), tmp_path)
    picture = upright(0)[None]
    assert model.encode(picture).shape == (1, 4)
    assert model.lay_on(picture, 0.6 * picture)[1] == pytest.approx([0.6])


@pytest.mark.parametrize("on", ["voxels", "depth"])
def test_a_users_own_group_trains_in_the_studios_loop(on, chairs, tmp_path):
    register_group("mirrored", [lambda x: x.flip(-1), lambda x: x], on)
    data = chairs(range(4))[0] if on == "voxels" else pictures()
    model = trained("mirrored", data, tmp_path)
    inputs = model.domain.inputs(data, np.arange(4)).numpy()
    codes = model.encode(inputs)
    assert (
        np.abs(model.encode(inputs[..., ::-1]) - codes).max() < 1e-4 < np.ptp(codes, axis=0).max()
    )
    assert model.errors(inputs, inputs[..., ::-1])[:, 0].max() == 0


def test_the_studios_own_rows_are_kept_and_tell_the_truth():
    with pytest.raises(ValueError, match="own representations"):
        register_group("voxels", [lambda x: x])
    for name, row in DOMAINS.items():
        assert isinstance(domain_of(TrainSettings.usual(name)), PosedDomain) == row.has_poses
