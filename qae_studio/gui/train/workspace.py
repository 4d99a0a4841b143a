"""Train: a model of the user's own shapes, trained while the rest of the studio stays usable."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFileDialog, QStackedWidget

from qae_studio.errors import StudioError
from qae_studio.files.archives import is_archive
from qae_studio.gui.invitation import Invitation
from qae_studio.gui.train.folder import FolderGrid
from qae_studio.gui.train.progress import ProgressPage
from qae_studio.gui.train.setup import SetupPanel
from qae_studio.gui.widgets import (
    ElidedLabel,
    Segments,
    button,
    column,
    counted,
    holder,
    panel,
    row,
)
from qae_studio.gui.workspace import Studio, Workspace, refresher
from qae_studio.learning.settings import TrainSettings
from qae_studio.modalities import MODALITIES, find_inputs, modality_of, training_modality
from qae_studio.session.runs import Plan, Run, Trace
from qae_studio.session.training import TrainingRuns
from qae_studio.session.training_shapes import (
    KIND,
    practice_folder,
    practice_settings,
    write_practice_set,
)

_LANE = "runs"
_FOLDER = "train/folder"
_HINTS = {
    "voxels": "Seen from the front right. An aligned shape stands upright and faces you.",
    "depth": "As training will see them. They may be turned in the picture, but share one view.",
    "mask": "As training will see them. They must all stand upright, and share one view.",
    "images": "These are images, which have no voxels. Learn from depth maps or masks.",
}
_NO_MARKS = "Click a few shapes that already stand the right way, or let the model choose."


def _find(paths: Sequence[Path]) -> tuple[str, list[Path]]:
    """A name for the shapes, and their files."""
    files = [source.path.absolute() for source in find_inputs(paths)]
    modality = modality_of(files)  # among meshes, an image is a texture
    files = [file for file in files if modality_of([file]) is modality]
    only_folder = len(paths) == 1 and paths[0].is_dir()
    return (paths[0].absolute() if only_folder else files[0].parent).name or "shapes", files


class TrainWorkspace(Workspace):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        jobs = self.session.jobs
        self.trainer = TrainingRuns(jobs)
        self.setup = SetupPanel(self.session)
        self.grid = FolderGrid(jobs)
        self.progress = ProgressPage(studio, self.trainer)
        self.switch = Segments({"shapes": "Shapes", "runs": "Runs"})
        self.folder_button = button("Choose a folder…", "folder-open", role="primary")
        self.practice_button = button("Try with generated ducks", "bird")
        self.invitation = Invitation("graduation-cap", self.folder_button, self.practice_button)
        self._title = ""
        self._practice: TrainSettings | None = None  # as set for the generated shapes
        self._hint = ElidedLabel(role="muted")
        self._shapes = panel(row(self.grid, margin=8))
        self._stack = QStackedWidget()
        for page in (self.invitation, self._shapes, self.progress):
            self._stack.addWidget(page)
        tools = row(self.switch, self._hint, spacing=12)
        tools.setStretch(1, 1)
        self._tools = holder(tools)
        self._presenting = False
        self.setLayout(row(self.setup, column(self._tools, self._stack)))

        self.switch.chosen.connect(self._refresh)
        self.setup.representation.currentIndexChanged.connect(self._refresh)
        self.grid.marks_changed.connect(self._refresh)
        self.trainer.changed.connect(self._refresh)
        self.trainer.ended.connect(self._announce)
        self.setup.choose_button.clicked.connect(self._choose_folder)
        self.folder_button.clicked.connect(self._choose_folder)
        self.practice_button.clicked.connect(self.use_practice_set)
        self.setup.open_button.clicked.connect(lambda: self.set_sources(self._open_files()))
        refresher(self, self._refresh, self.session.document_changed)
        self.setup.start_button.clicked.connect(self._start)
        self._invite()
        self._refresh()
        jobs.submit(_LANE, self.trainer.load, on_item=self._take_run)

    def set_sources(self, paths: Sequence[Path]) -> None:
        self.session.jobs.submit(_LANE, partial(_find, paths), on_done=self._take_files)

    def use_practice_set(self) -> None:
        settings = practice_settings(self.setup.settings().representation)
        folder = practice_folder(settings.representation)
        self.invitation.say(f"Making {KIND}s…", "Each is turned at random.", offer=False)
        self.session.jobs.submit(
            _LANE,
            partial(write_practice_set, folder, settings),
            on_done=partial(self._take_practice_set, folder, settings),
            on_finished=self._invite,
        )

    def take_drop(self, paths: list[Path]) -> bool:
        shapes = [
            p
            for p in paths
            if p.is_dir() or is_archive(p) or any(each.owns(p) for each in MODALITIES)
        ]
        if shapes:  # a project or a model is for the window
            self.set_sources(shapes)
        return bool(shapes)

    def start_over(self) -> None:
        """The runs stay, and one that is training goes on."""
        self._end_practice()
        self.grid.show_files(())
        if not self.trainer.active:
            self.switch.choose("shapes")

    def set_presenting(self, presenting: bool) -> None:
        self._presenting = presenting
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        """With nothing chosen yet, it goes on with what Align and Explore show."""
        if not (self.grid.paths or event.spontaneous()):
            self.setup.choose_representation(self.session.shown)

    def quit_warning(self) -> str | None:
        if self.trainer.active:
            return "A model is still training. You can resume it in Train the next time."
        return None

    def _take_practice_set(self, folder: Path, settings: TrainSettings, marks: list[Path]) -> None:
        def take(found: tuple[str, list[Path]]) -> None:
            self.grid.set_marked(set(marks))
            self._take_files(found)
            self._practice = settings
            self.setup.set_settings(settings)
            self.setup.category.setText(KIND)

        self.session.jobs.submit(_LANE, partial(_find, [folder]), on_done=take)

    def _end_practice(self) -> None:
        """What was set for the generated shapes must not stay on for the user's own."""
        if practice := self._practice:
            self._practice, chosen = None, self.setup.settings()
            usual = TrainSettings.usual(practice.representation)
            left = (name for name, value in vars(practice).items() if value == vars(chosen)[name])
            if chosen.representation == practice.representation:
                self.setup.set_settings(replace(chosen, **{n: vars(usual)[n] for n in left}))
            if self.setup.category.text() == KIND:
                self.setup.category.clear()

    def _take_files(self, found: tuple[str, list[Path]]) -> None:
        self._end_practice()
        self._title = found[0]
        if self._are_unsuited(found[1]):
            self.setup.choose_representation(modality_of(found[1]).representation)
        self.grid.show_files(found[1])
        self.switch.choose("shapes")

    def _are_unsuited(self, files: Sequence[Path]) -> bool:
        return training_modality(self.setup.settings()).is_solid and not modality_of(files).is_solid

    def _take_run(self, item: tuple[Run, Trace] | StudioError) -> None:
        if isinstance(item, StudioError):
            self.session.notify(str(item), "error")
            return
        newest = not self.trainer.runs
        self.trainer.add(*item)
        if newest and item[0].state == "unfinished" and not self.grid.paths:
            self.switch.choose("runs")

    def _choose_folder(self) -> None:
        before = str(self.studio.settings.value(_FOLDER, Path.home()))
        if folder := QFileDialog.getExistingDirectory(self, "Shapes to train on", before):
            self.studio.settings.setValue(_FOLDER, folder)
            self.set_sources([Path(folder)])

    def _open_files(self) -> list[Path]:
        session = self.session
        meshes, images = [each.path for each in session.ready_rows()], list(session.document.images)
        return (images or meshes) if session.shown == "depth" else (meshes or images)

    def _start(self) -> None:
        setup = self.setup
        plan = Plan(
            self._title,
            tuple(self.grid.paths),
            tuple(sorted(self.grid.marked)),
            setup.settings(),
            setup.category.text().strip() or "shape",
            setup.device_name(),
        )
        try:
            self.progress.runs.choose(self.trainer.start(plan))
        except StudioError as error:
            self.session.notify(str(error), "error")
        else:
            self.switch.choose("runs")

    def _announce(self, run: Run) -> None:
        if run.error:
            self.session.notify(f"Run {run.number} stopped: {run.error}", "error")
        elif run.state == "finished":
            self.session.notify(f"Run {run.number} has finished. Its model is ready in Train.")

    def _invite(self) -> None:
        self.invitation.say(
            "Train a model on your own shapes",
            "Drop a folder of meshes or PNG depth maps of one kind, in any poses. No labels are "
            "needed: the model finds a common frame for them as it learns.",
        )

    def _refresh(self) -> None:
        setup, files, trainer = self.setup, self.grid.paths, self.trainer
        if not trainer.runs:
            self.switch.choose("shapes")
        on_runs = self.switch.current == "runs"
        self.switch.buttons["runs"].setEnabled(bool(trainer.runs))
        self._stack.setCurrentWidget(
            self.progress if on_runs else self._shapes if files else self.invitation
        )
        self._tools.setVisible(bool(files or trainer.runs) and not self._presenting)
        setup.setVisible(not (self._presenting and on_runs))
        settings = setup.settings()
        self.grid.show_as(settings.representation)
        unsuited = self._are_unsuited(files)
        hint = _HINTS["images" if unsuited else settings.representation]
        self._hint.setText(hint if files and not on_runs else "")

        source = f"{counted(len(files), 'file')} in {self._title}" if files else "None chosen yet"
        setup.source.setText(source)
        opened = self._open_files()
        setup.open_button.setText(f"Use the {counted(len(opened), 'open shape')}")
        setup.open_button.setVisible(bool(opened) and opened != files)
        marked = len(self.grid.marked)
        followed = f"{counted(marked, 'shape')} marked. The others will be turned to match."
        unmarked = _NO_MARKS if settings.has_poses else "Masks need none."
        setup.marks.setText(followed if marked else unmarked)
        setup.set_training(trainer.active)
        setup.start_button.setEnabled(bool(files) and not (trainer.active or unsuited))
