"""The packages that only benchmarks need."""

from importlib.util import find_spec

from qae_studio.errors import StudioError

_PACKAGES = ("trimesh", "collada", "lxml", "networkx", "psutil")


def require_bench_extra() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise StudioError(
            'this benchmark needs more packages; in the clone: pip install ".[bench]"'
        )
