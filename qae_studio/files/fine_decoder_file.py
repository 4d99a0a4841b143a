"""A fine decoder's file: its weights at half precision, and which model's codes it reads."""

from pathlib import Path

from msgspec import Struct

from qae_studio.files.schema import checked
from qae_studio.files.tensor_file import reading_tensors, write_tensors
from qae_studio.learning.fine.network import FineDecoder
from qae_studio.learning.model import Model

FORMAT = 1
_KIND = "fine_decoder"


class _Description(Struct):
    decoder: str  # the model's `decoder_digest`
    steps: int
    terms: str


def save_fine_decoder(network: FineDecoder, model: Model, steps: int, path: Path) -> None:
    tensors = {name: value.half() for name, value in network.state_dict().items()}
    description = _Description(model.decoder_digest, steps, model.terms)
    write_tensors(path, _KIND, FORMAT, tensors, description)


def load_fine_decoder(path: Path, model: Model) -> FineDecoder | None:
    """None if it was trained for another model."""
    with reading_tensors(path, _KIND, FORMAT) as (tensors, description):
        if checked(description, _Description).decoder != model.decoder_digest:
            return None
        network = FineDecoder(model.network.architecture)
        network.load_state_dict(tensors)
    return network.to(model.device).requires_grad_(False)
