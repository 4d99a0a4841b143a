"""The slider for a principal component."""

from qae_studio.gui.widgets import Slider


class DeviationSlider(Slider):
    """So many standard deviations each way from the middle."""

    _NOTCHES = 100

    def __init__(self, name: str, deviations: float) -> None:
        super().__init__()
        reach = round(deviations * self._NOTCHES)
        self.setRange(-reach, reach)
        self.setSingleStep(reach // 20)
        self.setPageStep(reach // 4)
        self.setStyleSheet("QSlider::sub-page:horizontal { background: none; }")
        self.setAccessibleName(name)
        self.setToolTip(f"Up to {deviations:g} standard deviations each way")

    @property
    def deviations(self) -> float:
        return self.value() / self._NOTCHES
