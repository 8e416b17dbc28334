"""The files that a run is to leave, and what they need of it. What cannot work is refused before the run."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rosenblatt.destinations import check_destinations
from rosenblatt.errors import InputError
from rosenblatt.messages import Message, Setting
from rosenblatt.models.registry import RECORDED
from rosenblatt.storage.model_file import save
from rosenblatt.tables.model import TableModel
from rosenblatt.tables.read.pieces import files_of
from rosenblatt.training.recording import Recorder
from rosenblatt.workflow.estimators import AUTO
from rosenblatt.workflow.steps.table import steps_format
from rosenblatt.workflow.steps.visits import StepRecorder
from rosenblatt.workflow.training.placement import Placement


@dataclass(frozen=True)
class Outputs:
    model: Path | None
    report: Path | None
    steps: Path | None
    worksheet: Path | None = None

    @property
    def _step_tables(self) -> dict[str, Path]:
        return {name: path for name in ("steps", "worksheet") if (path := getattr(self, name))}

    def prepare(self, placement: Placement, *inputs: Any) -> Placement:
        """Check the destinations. A large run that names no checkpoint gets one beside its model."""
        if self.model is not None and not placement.in_memory:
            checkpoint = Path(placement.checkpoint or f"{self.model}.checkpoint")
            if placement.resume and self.model.exists() and not checkpoint.exists():
                cure = Message("To replace it with a new run, leave out ", Setting("resume"), ".")
                raise InputError(f"There is no {checkpoint} to resume from, and {self.model} exists. ", cure)
            placement = replace(placement, checkpoint=checkpoint)
        read = [file for data in inputs for file in files_of(data)]
        check_destinations([self.model, placement.checkpoint, self.report, self.steps, self.worksheet], read)
        for name in ["report"] if self.report else self._step_tables:
            placement.require_memory(Message(Setting(name)))
        if self.report is not None and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(
                Setting("report"), f" writes a web page, so end the name {self.report} in .html."
            )
        return placement

    def recorder(self, model: str) -> Recorder | None:
        if not self._step_tables:
            return Recorder() if self.report and model in (*RECORDED, AUTO) else None
        for name, path in self._step_tables.items():
            if model != "classic":
                cure = Setting("model", "classic")
                raise InputError(Setting(name), " lists the steps of the classic rule. Add ", cure, ".")
            steps_format(path)
        return StepRecorder()

    def save(self, model: TableModel, placement: Placement) -> None:
        """The checkpoint goes only once the model is safe."""
        if self.model is not None:
            save(model, self.model)
        if placement.checkpoint is not None:
            Path(placement.checkpoint).unlink(missing_ok=True)
