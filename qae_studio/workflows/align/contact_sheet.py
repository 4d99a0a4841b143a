"""Pages of pictures, before and after, to check a batch at a glance."""

import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cache, partial
from importlib.resources import files
from io import BytesIO
from itertools import count, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from qae_studio.errors import FileError
from qae_studio.files.atomic import atomic_writer
from qae_studio.files.manifest import ManifestRow
from qae_studio.geometry.pose import review_rank
from qae_studio.modalities import modality_of
from qae_studio.printable import printable
from qae_studio.runtime.workers import run_in_workers

COLUMNS, PER_PAGE = 5, 40
PICTURE = 144
MARKS = {"aligned": "#5fc98b", "unsure": "#f2b441", "failed": "#f2695c"}

_CARD_WIDTH, _CARD_HEIGHT = 2 * PICTURE + 44, PICTURE + 64
_GAP, _HEADER = 12, 60
_PAGE, _CARD, _TEXT, _FAINT = "#16181d", "#2b2f38", "#eceef2", "#9aa1ad"
_FAILED_RANK = 1.5  # after what was turned in doubt
_SIGNATURE = "QAE Studio contact sheet"

Pictures = list[np.ndarray]  # before and after


def write_contact_sheets(rows: Sequence[ManifestRow], out: Path) -> Iterator[tuple[Path, int]]:
    """Yields each page with its number of shapes. What was turned in doubt comes first."""
    ordered = sorted(rows, key=_need_of_a_look)
    counts: Counter[str] = Counter(row.status for row in rows)
    title = ", ".join(f"{counts[status]} {status}" for status in MARKS if counts[status])
    pages = -(-len(rows) // PER_PAGE)
    names = (out / f"contact-sheet{f'-{n}' if n > 1 else ''}.png" for n in count(1))
    usable = (path for path in names if is_sheet(path) or not os.path.lexists(path))
    jobs = ((row, row.source_path, _drawing(row) if row.matrix else None) for row in ordered)
    with closing(run_in_workers(jobs)) as results:
        for number in range(1, pages + 1):
            cards = [_card(row, pictures) for row, pictures in islice(results, PER_PAGE)]
            path = next(usable)
            _save(_page(cards, title, f"before → after  ·  page {number} of {pages}"), path)
            yield path, len(cards)
    while (stale := next(usable)).exists():
        stale.unlink()


def _need_of_a_look(row: ManifestRow) -> tuple[float, float]:
    if row.status == "failed":
        return _FAILED_RANK, 0
    in_doubt, turned = row.status == "unsure", _is_turned(row)
    up = row.confidence if row.up_confidence is None else row.up_confidence
    return review_rank(in_doubt, turned, up or 0, row.confidence or 0)


def _is_turned(row: ManifestRow) -> bool:
    return row.matrix is not None and not np.allclose(np.array(row.matrix)[:3, :3], np.eye(3))


def _drawing(row: ManifestRow) -> Callable[[], Pictures]:
    return partial(modality_of([row.source_path]).draw_copy, row.for_worker(), PICTURE)


def _card(row: ManifestRow, pictures: Pictures | FileError | None) -> Image.Image:
    card = Image.new("RGB", (_CARD_WIDTH, _CARD_HEIGHT), _PAGE)
    draw = ImageDraw.Draw(card)
    mark = MARKS[row.status]
    outline = _CARD if row.status == "aligned" else mark
    draw.rounded_rectangle((0, 0, _CARD_WIDTH - 1, _CARD_HEIGHT - 1), 8, _CARD, outline, 2)
    if isinstance(pictures, list):
        for left, pixels in zip((10, PICTURE + 34), pictures, strict=True):
            picture = Image.fromarray(pixels)
            card.paste(picture, (left, 8), picture)
        draw.text((_CARD_WIDTH / 2, 8 + PICTURE / 2), "→", _FAINT, _font(18), "mm")
    else:
        cause = printable(pictures.cause if pictures else row.error or "")
        draw.multiline_text((14, 16), textwrap.fill(cause, 40, max_lines=7), _FAINT, _font(13))
    draw.text((14, PICTURE + 16), _fitted(row.output or row.source, 14), _TEXT, _font(14))
    draw.text((14, PICTURE + 37), _fitted("  ·  ".join(_verdict(row)), 13), mark, _font(13))
    return card


def _verdict(row: ManifestRow) -> list[str]:
    words = [row.status, *([row.category] if row.category else [])]
    if row.corrected:
        return [*words, "corrected"]
    if row.up_confidence is None:
        return words + ([f"{row.confidence:.0%}"] if row.confidence else [])
    front = [] if row.front_confidence is None else [f"front {row.front_confidence:.0%}"]
    return [*words, f"up {row.up_confidence:.0%}", *front]


def _page(cards: list[Image.Image], title: str, caption: str) -> Image.Image:
    columns = min(max(len(cards), 2), COLUMNS)
    across, down = _CARD_WIDTH + _GAP, _CARD_HEIGHT + _GAP
    size = (_GAP + columns * across, _HEADER + -(-len(cards) // columns) * down)
    page = Image.new("RGB", size, _PAGE)
    draw = ImageDraw.Draw(page)
    draw.text((_GAP + 4, _HEADER / 2), title, _TEXT, _font(19), "lm")
    draw.text((page.width - _GAP - 4, _HEADER / 2), caption, _FAINT, _font(14), "rm")
    for number, card in enumerate(cards):
        line, column = divmod(number, columns)
        page.paste(card, (_GAP + column * across, _HEADER + line * down))
    return page


def _fitted(text: str, size: int) -> str:
    """Keeps the end, where a path has its name."""
    text = printable(text)[-100:]
    while _font(size).getlength(text) > _CARD_WIDTH - 28:
        text = "…" + text[2:]
    return text


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accents, Greek or Cyrillic."""
    font = files("matplotlib").joinpath("mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(BytesIO(font.read_bytes()), size)


def _save(page: Image.Image, path: Path) -> None:
    signature = PngInfo()
    signature.add_text("Software", _SIGNATURE)
    with atomic_writer(path) as stream:
        page.save(stream, "PNG", pnginfo=signature)


def is_sheet(path: Path) -> bool:
    """Only our own pages are replaced: any other image of that name might be a texture."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get("Software") == _SIGNATURE
    except (OSError, Image.DecompressionBombError):
        return False
