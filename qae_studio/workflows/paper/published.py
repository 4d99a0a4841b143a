"""The paper's own figures."""

from qae_studio.workflows.paper.plan import COLUMNS


def _by_column(*values: float) -> dict[tuple[str, str], float]:
    return dict(zip(COLUMNS, values, strict=True))


# Airplanes, chairs and cars, each in 2D and then in 3D.
ERRORS = {
    "ae1": _by_column(0.14, 0.48, 0.32, 2.2, 0.56, 0.67),
    "ae2": _by_column(0.12, 0.44, 0.28, 2.0, 0.52, 0.60),
    "qae": _by_column(0.10, 0.36, 0.22, 1.9, 0.45, 0.48),
}
MISALIGNED = {
    "qae": _by_column(0.31, 0.28, 0.0, 0.20, 0.0, 0.13),
    "aligned": _by_column(0.0, 0.068, 0.0, 0.018, 0.0, 0.028),
}
POOLING_ERRORS = {"ae2": 0.28, "qae": 0.21, "partial": 0.24}  # Figure 4, on validation shapes
SOLVER_ERRORS = {"fixed": 0.60, "newton-10": 0.41, "newton-15": 0.41}  # Figure 9, likewise
