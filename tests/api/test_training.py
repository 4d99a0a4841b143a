import numpy as np
import pytest

import qae_studio as qae
from qae_studio.geometry.generated import generate
from qae_studio.learning.settings import DOMAINS
from tests.cli.batch_runs import run

QUICK = {"steps": 4, "resolution": 16, "latent_size": 8, "batch_size": 4}

pytestmark = pytest.mark.filterwarnings("ignore::qae_studio.errors.StudioWarning")


def test_files_and_shapes_in_memory_train_the_commands_very_model(library, tmp_path):
    files = qae.find(library)[:3]
    options = [
        word for name, value in QUICK.items() for word in (f"--{name.replace('_', '-')}", value)
    ]
    out = tmp_path / "command.safetensors"
    assert (
        run("train", *files, "--aligned", files[1], "--out", out, "--seed", 5, *options).code == 0
    )
    expected = qae.load_model(out).fingerprint

    with pytest.warns(qae.StudioWarning, match="too few"):
        assert qae.train(files, aligned=files[1], seed=5, **QUICK).fingerprint == expected
    meshes, steps = [qae.load(file) for file in files], []
    model = qae.train(meshes, aligned=meshes[1], seed=5, progress=steps.append, **QUICK)
    assert model.fingerprint == expected and [each.step for each in steps] == [1, 2, 3, 4]

    model.save(saved := tmp_path / "python.safetensors")
    np.testing.assert_array_equal(
        qae.encode(meshes[0], model=str(saved)), qae.encode(meshes[0], model=model)
    )
    assert qae.decode(np.ones(8), model=model).is_mesh
    with pytest.raises(qae.FileError, match="overwrite=True"):
        model.save(saved)


def test_an_interrupted_run_on_shapes_in_memory_resumes(tmp_path):
    def interrupt(progress):
        if progress.step == 2:
            raise KeyboardInterrupt

    chairs, out = [generate("chair", seed) for seed in range(2)], tmp_path / "m.safetensors"
    options, steps = {**QUICK, "from_scratch": True}, []
    with pytest.raises(KeyboardInterrupt):
        qae.train(chairs, out=out, progress=interrupt, **options)
    resumed = qae.train(chairs, out=out, resume=True, progress=steps.append)
    assert [each.step for each in steps] == [3, 4]
    assert resumed.fingerprint == qae.train(chairs, **options).fingerprint


@pytest.mark.parametrize("on", ["voxels", "depth"])
def test_a_users_own_group_trains_saves_and_loads(on, tmp_path, request):
    request.addfinalizer(lambda: DOMAINS.pop("flipped", None))
    group = [lambda x: x, lambda x: x.flip(-1)]
    qae.register_group("flipped", group, on=on)
    chairs = [generate("chair", seed) for seed in range(3)]
    sizes = {"resolution": 16} if on == "voxels" else {}
    model = qae.train(chairs, representation="flipped", steps=3, batch_size=4, **sizes)
    model.save(path := tmp_path / "flipped.safetensors")
    codes = qae.encode(chairs, model=model)
    if on == "voxels":
        flipped, turned = (chairs[0].moved(np.diag(signs)) for signs in ([1, 1, -1], [-1, -1, 1]))
        same, other = np.abs(qae.encode([flipped, turned], model=model) - codes[0]).max(axis=1)
        assert same < 0.01 * other
    assert len(qae.interpolate(*chairs[:2], steps=2, model=model)) == 2
    assert qae.tabulate(chairs, model=model)["iou"].shape == (3,)
    with pytest.raises(ValueError, match="finds no poses"):
        qae.orient(chairs, model=model)

    del DOMAINS["flipped"]
    with pytest.raises(qae.FileError, match=r"not registered.*register_group\('flipped'"):
        qae.load_model(path)
    qae.register_group("flipped", group, on=on)
    np.testing.assert_array_equal(qae.encode(chairs, model=path), codes)
