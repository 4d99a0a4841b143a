"""What a call of `align` asks for."""

from dataclasses import dataclass, field
from typing import Any, get_args

from qae_studio.errors import UsageError
from qae_studio.files.conventions import PRESETS
from qae_studio.files.copy_options import CopyOptions
from qae_studio.geometry.frames import Frame, Origin, Stated, parse_axis
from qae_studio.geometry.pose import Rule


@dataclass(frozen=True)
class AlignOptions:
    category: str | None = None
    up: str | None = None  # None: what each file declares
    front: str | None = None  # None: the usual one for `up`, else what each file declares
    origin: Origin = "keep"
    rule: Rule = "scores"
    stated: Stated = field(default_factory=Stated)
    copies: CopyOptions = field(default_factory=CopyOptions)

    def __post_init__(self) -> None:
        if self.up and self.front:
            Frame(self.up, self.front)  # refuses two axes that are the same
        _check_choice("an origin", self.origin, get_args(Origin))
        _check_choice("a rule", self.rule, get_args(Rule))

    @classmethod
    def parse(
        cls,
        *,
        category: str | None = None,
        preset: str | None = None,
        up: str | None = None,
        front: str | None = None,
        source_up: str | None = None,
        source_front: str | None = None,
        origin: Origin = "keep",
        rule: Rule = "scores",
        **copies: Any,
    ) -> "AlignOptions":
        """From the command's options, as people type them. The rest are those of CopyOptions."""
        if preset and (up or front):
            raise UsageError("a preset chooses the up and the front; give one or the other")
        if preset:
            _check_choice("a preset", preset, tuple(PRESETS))
            up, front = PRESETS[preset].up, PRESETS[preset].front
        stated = Stated(_axis(source_up), _axis(source_front))
        return cls(category, _axis(up), _axis(front), origin, rule, stated, CopyOptions(**copies))


def _axis(text: str | None) -> str | None:
    return None if text is None else parse_axis(text)


def _check_choice(noun: str, given: str, choices: tuple[str, ...]) -> None:
    if given not in choices:
        raise UsageError(f"{given!r} is not {noun}; use one of {', '.join(choices)}")
