"""Safetensors files with a versioned JSON description. No pickle is ever loaded."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from qae_studio.errors import FileError, UsageError
from qae_studio.files.atomic import write_atomic
from qae_studio.files.schema import plain


def write_tensors(
    path: Path, kind: str, version: int, tensors: dict[str, Tensor], description: Any
) -> None:
    metadata = {f"qae_studio_{kind}": json.dumps({"format": version, **plain(description)})}
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomic(path, save(stored, metadata))


@contextmanager
def reading_tensors(
    path: Path, kind: str, version: int
) -> Iterator[tuple[dict[str, Tensor], dict[str, Any]]]:
    """Yields the tensors and their description. An error in the block names the file."""
    if not path.is_file():
        raise FileError(path, f"there is no such {kind} file")
    try:
        with safe_open(path, framework="pt") as stored:
            text = (stored.metadata() or {}).get(f"qae_studio_{kind}")
            if text is None:
                raise FileError(path, f"is a safetensors file, but not a QAE Studio {kind}")
            description = json.loads(text)
            if description["format"] not in range(1, version + 1):
                raise FileError(
                    path, f"has {kind} format {description['format']}: update QAE Studio to open it"
                )
            tensors = {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
        yield tensors, description
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror or error}") from error
    except SafetensorError as error:
        raise FileError(path, f"is not a {kind} file, or is cut short ({error})") from error
    except (LookupError, TypeError, ValueError, RuntimeError, UsageError) as error:
        raise FileError(path, f"is a damaged {kind} file ({error})") from error
