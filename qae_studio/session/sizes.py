"""Which shapes seem to be in the wrong unit. Nothing here changes the document."""

from pathlib import Path

from qae_studio.inference.sizes import Guess, Sized, guess_units
from qae_studio.session.folders import folder_of
from qae_studio.session.state import SessionState
from qae_studio.session.units import unit_of


class Sizes:
    """Worked out when asked for, and again only once a size, a unit or a category has changed."""

    def __init__(self, session: SessionState) -> None:
        self._session = session
        self._basis: list[tuple[Path, Sized]] = []
        self._likely: dict[Path, float] = {}
        self._guess = Guess(1.0, {})
        self._is_stale = True
        session.outdated.connect(self._outdate)

    @property
    def likely(self) -> dict[Path, float]:
        """The unit that each shape of an odd size is likely in."""
        self._catch_up()
        return self._likely

    @property
    def assumed(self) -> float:
        """The unit that files without one are shown in."""
        self._catch_up()
        return self._guess.assumed

    def shown_unit(self, path: Path) -> float:
        return unit_of(self._session, path) or self.assumed

    def _outdate(self, _: object) -> None:
        self._is_stale = True

    def _catch_up(self) -> None:
        session = self._session
        if not self._is_stale:
            return
        if session.is_reading or (session.document.unsettled and not session.model_error):
            # Flags would come and go with each file and category that arrives.
            rows = session.document.rows
            self._likely = {
                p: u for p, u in self._likely.items() if session.holds(p) and not rows[p].unit
            }
            return
        self._is_stale = False
        basis = {
            path: Sized(
                folder_of(path), loaded.side, row.unit or loaded.unit, row.category, bool(row.unit)
            )
            for path, row in session.document.rows.items()
            if (loaded := session.shapes.get(path))
        }
        if list(basis.items()) != self._basis:
            self._basis, self._guess = list(basis.items()), guess_units(list(basis.values()))
        self._likely = {self._basis[n][0]: unit for n, unit in self._guess.likely.items()}
