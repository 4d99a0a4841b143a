import gc
import os
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ
# These have the longest files. The other folders' short ones let the workers end together.
FIRST = ("gui", "cli", "benchmarks", "api", "learning", "inference", "session")

if IS_WORKER:  # the other cores are taken
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector off the libraries: each walk through them takes half a second."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    if IS_WORKER:
        ranks = {f"tests/{folder}": rank for rank, folder in enumerate(FIRST)}
        items.sort(key=lambda item: ranks.get("/".join(item.nodeid.split("/")[:2]), len(FIRST)))


@pytest.fixture(scope="session", autouse=True)
def no_use_of_the_users_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QAE_STUDIO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("QAE_STUDIO_RUNS", str(tmp_path_factory.mktemp("runs")))
        yield


@pytest.fixture
def screen(tmp_path_factory):
    """Under Xvfb each worker has its own. Otherwise they take turns, or would steal the focus."""
    is_shared = IS_WORKER and not (sys.platform == "linux" and shutil.which("Xvfb"))
    with FileLock(tmp_path_factory.getbasetemp().parent / "screen") if is_shared else nullcontext():
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the shared data folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def model():
    from qae_studio.inference.models import open_model

    return open_model(device="cpu")
