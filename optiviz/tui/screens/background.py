"""The one job that may run beside playback, such as an export."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from textual.screen import ModalScreen

from optiviz.errors import InputError
from optiviz.jobs.job import PooledJob
from optiviz.record.source import Activity
from optiviz.tui.widgets.dialogs import Command, Options, Question, do_nothing
from optiviz.tui.widgets.stage import Stage


@dataclass
class Task:
    label: str
    job: PooledJob
    then: list[Command]
    writes: Path | None = None

    @property
    def heading(self) -> str:
        return f"Still {self.label} {self.writes or ''}".rstrip()

    @property
    def activity(self) -> Activity:
        return Activity(self.label, self.job.progress)


class Background:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.task: Task | None = None

    @property
    def is_writing(self) -> bool:
        return self.task is not None and self.task.writes is not None

    def start(self, task: Task) -> None:
        if self.task:
            self.ask_to_wait(partial(self.start, task))
        else:
            self.task = task

    def ask_to_wait(self, then: Command) -> None:
        """The task may finish while the question is open."""
        assert self.task is not None

        def wait() -> None:
            if self.task:
                self.task.then.append(then)
            else:
                then()

        def cancel() -> None:
            self.cancel()
            then()

        options: Options = {"Wait for it, then go on": wait, "Cancel it": cancel, "Go back": do_nothing}
        self._stage.app.push_screen(Question(self.task.heading, options))

    def cancel(self) -> None:
        if self.task:
            self.task.job.close()
        self.task = None

    def work(self, seconds: float) -> None:
        task = self.task
        if task is None or not seconds:
            return
        try:
            task.job.work(seconds)
            would_interrupt = not task.writes and isinstance(self._stage.app.screen, ModalScreen)
            if task.job.done and not would_interrupt:
                self.task = None  # first, since what follows may start another
                for command in task.then:
                    command()
        except InputError as error:
            if self.task is task:
                self.cancel()
            self._stage.say(str(error), is_error=True)
