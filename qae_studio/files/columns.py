"""Results with a row for each shape, as CSV for a spreadsheet or NPZ for numpy. No pickle."""

import csv
import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from qae_studio.errors import UsageError
from qae_studio.files.atomic import atomic_writer, refuse_existing, write_atomic
from qae_studio.files.table import as_text

FORMAT = 1
SUFFIXES = (".csv", ".npz")

Columns = dict[str, np.ndarray]  # each (N,) of text or numbers, or (N, K) of numbers


def check_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{path}: the name of a table must end in {' or '.join(SUFFIXES)}")
    refuse_existing(path, overwrite)


def flattened(columns: Columns) -> Columns:
    """A wide column, such as `code`, becomes `code_0` onward."""
    flat = {}
    for name, values in columns.items():
        if values.ndim == 1:
            flat[name] = values
        else:
            flat |= {f"{name}_{index}": each for index, each in enumerate(values.T)}
    return flat


def write_columns(path: Path, columns: Columns) -> None:
    if path.suffix.lower() == ".npz":
        # Not np.savez, whose keywords cannot be `file`.
        with atomic_writer(path) as stream, ZipFile(stream, "w") as archive:
            for name, values in {**columns, "format_version": np.array(FORMAT)}.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, values, allow_pickle=False)
        return
    flat, text = flattened(columns), io.StringIO()
    cells = (map(as_text if each.dtype.kind == "U" else str, each) for each in flat.values())
    csv.writer(text).writerows([list(map(as_text, flat)), *zip(*cells, strict=True)])
    write_atomic(path, text.getvalue().encode(errors="backslashreplace"))
