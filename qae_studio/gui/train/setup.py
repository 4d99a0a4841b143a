"""The side panel: what to train on, how, and the Train button."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from qae_studio.gui.theme import theme
from qae_studio.gui.train.wording import duration
from qae_studio.gui.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    holder,
    label,
    plain_tip,
    row,
)
from qae_studio.learning.settings import NOUNS, RESOLUTIONS, Representation, TrainSettings
from qae_studio.session.session import Session
from qae_studio.session.training import LANE

Field = QSpinBox | QDoubleSpinBox | QComboBox | QCheckBox

_DEVICES = {"cuda": "NVIDIA GPU", "mps": "Apple GPU", "cpu": "CPU"}
_TIPS = {
    "representation": "Voxels learn poses in space, depth maps learn turns of a picture, and masks "
    "learn the warps that Match uses",
    "steps": "More steps give sharper shapes",
    "pooling": "The encoder sees this many of the rotations of each shape",
    "loss": "The quotient loss compares a reconstruction with the closest rotation of its input",
    "rotate": "Turn each shape at random at every step, as the paper's second baseline does",
    "distort": "Stretch, bend and tilt the shapes, so that the model holds on new ones",
    "warm_start": "Guess a common frame before training. Without it, as in the paper, the shapes "
    "gather more slowly, and may settle in two frames",
    "from_scratch": "Learn the poses from these shapes alone, as in the paper. The model then owes "
    "nothing to the shipped one, whose terms otherwise carry over",
    "pretrain": "The share of the steps spent on the aligned and the well guessed shapes alone",
    "noise": "The share of its cells that is removed from each input, for the model to restore",
    "resolution": "Cells a side. Each doubling is several times slower",
    "latent_size": "Numbers in a shape's code",
    "batch_size": "Shapes in each step. Lower it if memory runs out",
    "learning_rate": "At its peak",
    "optimiser": "Muon needs far fewer steps on voxels. The paper has Adam",
    "seed": "The same seed gives the same run",
}


def _choice(titles: dict) -> QComboBox:
    box = QComboBox()
    for value, title in titles.items():
        box.addItem(title, value)
    return box


def _whole(least: int, most: int, step: int = 1) -> QSpinBox:
    return QSpinBox(minimum=least, maximum=most, singleStep=step)


def _real(least: float, most: float, step: float, decimals: int) -> QDoubleSpinBox:
    return QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, singleStep=step)


def _form() -> QFormLayout:
    form = QFormLayout(horizontalSpacing=10, verticalSpacing=6)
    form.setContentsMargins(0, 0, 0, 0)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def _add_row(form: QFormLayout, title: str, field: QWidget) -> None:
    name = label(title, "muted")
    name.setFixedSize(92, field.sizeHint().height())
    name.setBuddy(field)
    form.addRow(name, field)


def _time_a_run(settings: TrainSettings, device: str) -> float:
    from qae_studio.workflows.train.run import estimate_seconds

    return estimate_seconds(settings, device)


def _usable_devices() -> list[str]:
    from qae_studio.runtime.device import usable_devices

    return usable_devices()


class SetupPanel(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._jobs = session, session.jobs
        self._training = False
        self._estimated: tuple[TrainSettings, str] | None = None
        self._later = QTimer(self, singleShot=True, interval=400)

        self.choose_button = button("Choose a folder…", "folder-open")
        self.open_button = button("", role="link", tip="Those in Align, as they are in their files")
        self.source = ElidedLabel(role="muted")
        self.marks = label(role="muted", wrap=True)
        self.category = QLineEdit(placeholderText="shape", maxLength=40)
        self.category.setToolTip("What the model will call them, such as chair")
        self.device = QComboBox(placeholderText="Looking…")
        self.representation = _choice({key: noun.capitalize() for key, noun in NOUNS.items()})
        self.representation.setToolTip(plain_tip(_TIPS["representation"]))
        self.steps = _whole(1, 1_000_000, 200)
        self.fields: dict[str, Field] = {
            "steps": self.steps,
            "pooling": _choice(
                {"full": "Full orbit", "partial": "Partial (a third)", "none": "None"}
            ),
            "loss": _choice({"quotient": "Quotient", "plain": "Plain"}),
            "pretrain": _real(0, 1, 0.05, 2),
            "noise": _real(0, 0.49, 0.01, 2),
            "resolution": _choice({side: f"{side}³" for side in RESOLUTIONS}),
            "latent_size": _whole(2, 4096, 16),
            "batch_size": _whole(1, 512, 4),
            "learning_rate": _real(0.00001, 0.1, 0.0005, 5),
            "optimiser": _choice({"muon": "Muon", "adam": "Adam"}),
            "seed": _whole(0, 2**31 - 1),
            "from_scratch": QCheckBox("Start from scratch"),
            "warm_start": QCheckBox("Warm start"),
            "distort": QCheckBox("Distort the shapes"),
            "rotate": QCheckBox("Augment with rotations"),
        }
        self.advanced_button = button("Advanced", role="link", tip="The switches of the method")
        self.defaults_button = button("Restore defaults", role="link")
        self.estimate = label(role="muted")
        self.start_button = button("Train", "play-fill", role="primary")
        self._lay_out()
        self.set_settings(TrainSettings())

        self._later.timeout.connect(self._estimate)
        self.advanced_button.toggled.connect(self._show_advanced)
        self.defaults_button.clicked.connect(self._restore_defaults)
        self.representation.currentIndexChanged.connect(self._restore_defaults)
        for field in (*self.fields.values(), self.device):
            field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            field.installEventFilter(self)
            if isinstance(field, QComboBox):
                field.currentIndexChanged.connect(self._changed)
            elif isinstance(field, QCheckBox):
                field.toggled.connect(self._changed)
            else:
                field.valueChanged.connect(self._changed)
        session.device_changed.connect(self._follow_window)
        self._jobs.submit(LANE, _usable_devices, on_done=self._offer_devices)

    def _lay_out(self) -> None:
        basic, advanced = _form(), _form()
        _add_row(basic, "Learn from", self.representation)
        _add_row(basic, "Kind of shape", self.category)
        _add_row(basic, "Steps", self.steps)
        _add_row(basic, "Device", self.device)
        for name, field in self.fields.items():
            field.setToolTip(plain_tip(_TIPS[name]))
            if isinstance(field, QCheckBox):
                advanced.addRow(field)
            elif field is not self.steps:
                _add_row(advanced, name.replace("_", " ").capitalize(), field)
        self._advanced_form, self._advanced = advanced, holder(advanced)
        self.advanced_button.setCheckable(True)
        self.advanced_button.setStyleSheet("background: none; padding-left: 0")
        self.open_button.setStyleSheet("padding-left: 0")
        self._show_advanced(False)
        self.start_button.setProperty("large", True)
        self.estimate.setAlignment(Qt.AlignmentFlag.AlignCenter)

        content = column(
            label("Shapes", "section"),
            self.choose_button,
            self.source,
            row(self.open_button, STRETCH),
            8,
            label("Aligned examples (optional)", "section"),
            self.marks,
            8,
            label("Training", "section"),
            basic,
            row(self.advanced_button, STRETCH, self.defaults_button),
            self._advanced,
            STRETCH,
            spacing=6,
        )
        content.setContentsMargins(14, 14, 14, 0)
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(holder(content))
        start = column(self.estimate, self.start_button, margin=14)
        self.setLayout(column(self._scroll, start, spacing=0))
        self.setProperty("role", "panel")
        self.setFixedWidth(280)

    def settings(self) -> TrainSettings:
        values = {name: field.property(_value_of(field)) for name, field in self._used().items()}
        return TrainSettings.usual(self.representation.currentData(), **values)

    def set_settings(self, settings: TrainSettings) -> None:
        self.choose_representation(settings.representation)
        for name, field in self.fields.items():
            value = getattr(settings, name)
            if isinstance(field, QComboBox):
                field.setCurrentIndex(field.findData(value))
            else:
                field.setProperty(_value_of(field), value)
        self._changed()

    def choose_representation(self, representation: Representation) -> None:
        """Another one brings its own defaults."""
        self.representation.setCurrentIndex(self.representation.findData(representation))

    def device_name(self) -> str:
        return self.device.currentData() or self._session.device

    def set_training(self, training: bool) -> None:
        """An estimate is a few real steps, which would slow the run and be slowed by it."""
        if training != self._training:
            self._training = training
            self._later.start()

    def eventFilter(self, field: QObject, event: QEvent) -> bool:
        """Scrolling the panel must not change a setting that passes under the pointer."""
        if event.type() == QEvent.Type.Wheel and not field.property("focus"):
            event.ignore()
            return True
        return False

    def showEvent(self, event: QShowEvent) -> None:
        self._later.start()

    def _show_advanced(self, shown: bool) -> None:
        self._advanced.setVisible(shown)
        theme.set_icon(self.advanced_button, "caret-down" if shown else "caret-right", "accent")

    def _offer_devices(self, names: list[str]) -> None:
        for name in names:
            self.device.addItem(_DEVICES[name], name)
        self._follow_window()

    def _follow_window(self) -> None:
        self.device.setCurrentIndex(max(0, self.device.findData(self._session.device)))

    def _usual(self) -> TrainSettings:
        return TrainSettings.usual(self.representation.currentData())

    def _used(self) -> dict[str, Field]:
        """The fields that mean something for this representation."""
        usual = self._usual()
        unused = {"resolution", "from_scratch"} if usual.representation != "voxels" else set()
        unused |= set() if usual.has_poses else {"pretrain", "warm_start", "rotate"}
        return {name: field for name, field in self.fields.items() if name not in unused}

    def _restore_defaults(self) -> None:
        self.set_settings(self._usual())
        for name, field in self.fields.items():
            if field is not self.steps:
                self._advanced_form.setRowVisible(field, name in self._used())

    def _changed(self) -> None:
        self.defaults_button.setVisible(self.settings() != self._usual())
        self._later.start()

    def _estimate(self) -> None:
        wanted = replace(self.settings(), seed=0), self.device_name()
        if wanted == self._estimated or not self.device.count() or not self.isVisible():
            return
        self.estimate.setText("" if self._training else "Estimating the time…")
        self._estimated = None if self._training else wanted
        if not self._training:
            where = self.device.currentText()
            self._jobs.submit(
                LANE,
                partial(_time_a_run, *wanted),
                key="estimate",
                on_done=lambda s: self.estimate.setText(f"About {duration(s)} on the {where}"),
                on_error=self.estimate.setText,
            )


def _value_of(field: QWidget) -> str:
    """The Qt property that holds the field's value."""
    if isinstance(field, QComboBox):
        return "currentData"
    return "checked" if isinstance(field, QCheckBox) else "value"
