"""Names in narrow places: broken and shortened between words."""

import re
from itertools import pairwise

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

_WORD_START = re.compile(
    r"(?<=[\s_.\-/+,])(?=[^\s_.\-/+,])|(?<=[a-z])(?=[A-Z])|(?<=[a-z]{2})(?=\d)"
)
_SEPARATORS = " _.-/+,"
_SMALLEST = 9  # pixels


def paint_name(painter: QPainter, area: QRect, name: str, lines: int = 1) -> None:
    """Centred, in the painter's font or, to keep a long word whole, in a smaller one."""
    font = QFont(painter.font())
    widest = max(_words(name), key=painter.fontMetrics().horizontalAdvance, default="")
    while (
        font.pixelSize() > _SMALLEST and QFontMetrics(font).horizontalAdvance(widest) > area.width()
    ):
        font.setPixelSize(font.pixelSize() - 1)
    painter.save()
    painter.setFont(font)
    text = "\n".join(name_lines(name, QFontMetrics(font), area.width(), lines))
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def name_lines(name: str, metrics: QFontMetrics, width: int, lines: int) -> list[str]:
    """Words go from the middle first: a name's end tells it from its neighbours."""
    words = _words(name)
    for kept in range(len(words), 0, -1):
        head, tail = words[: kept // 2], words[len(words) - (kept + 1) // 2 :]
        if kept < len(words):
            head = [*head[:-1], "".join(head[-1:]).rstrip(_SEPARATORS) + "…"]
        wrapped = [""]
        for word in (*head, *tail):
            if wrapped[-1] and metrics.horizontalAdvance((wrapped[-1] + word).rstrip()) > width:
                wrapped.append("")
            wrapped[-1] += word
        if len(wrapped) <= lines:
            break
    else:
        wrapped = [name]
    # Only a word that is wider than a whole line is cut. Qt would cut a line that just fits, too.
    return [
        line
        if metrics.horizontalAdvance(line) <= width
        else metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, width)
        for line in map(str.rstrip, wrapped)
    ]


def _words(name: str) -> list[str]:
    starts = [0, *(match.start() for match in _WORD_START.finditer(name)), len(name)]
    return [name[start:end] for start, end in pairwise(starts)]
