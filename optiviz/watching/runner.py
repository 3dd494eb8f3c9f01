"""The process that runs a command once for each trial. To `record` and to the keeper, it is the command."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import FrameType

from optiviz.errors import SIGNALLED, InputError
from optiviz.recorder import format
from optiviz.recorder.trial.files.tidying import tidy
from optiviz.recorder.trial.plan import Plan
from optiviz.recorder.trial.seeds import SEED
from optiviz.recorder.writer import Writer
from optiviz.text import printable
from optiviz.watching.janitor import janitor_for
from optiviz.watching.keeper import CANNOT_RUN, MEANT_FOR_THE_COMMAND, shell_status
from optiviz.watching.new_recording import append_event

_FAILED = 1
_SECONDS_BEFORE_PASSING_ON = 1.0  # a signal that was sent to the whole group has usually ended the script by then
_NOT_STOPPING = ("SIGUSR1", "SIGUSR2")
_INTERRUPTED = (-signal.SIGINT, SIGNALLED + signal.SIGINT)


def _say(text: str) -> None:
    with suppress(OSError):
        print(f"optiviz: {printable(text)}", file=sys.stderr, flush=True)


class _Runner:
    def __init__(self, command: Sequence[str]) -> None:
        self.path = Path(os.environ[format.PATH_VARIABLE])
        self.is_lead = os.environ.get(format.LEAD_VARIABLE) == str(os.getpid())  # else it is under a keeper
        self.stopped_by = 0  # a signal
        self._command = command
        self._child: subprocess.Popen[bytes] | None = None
        for number in MEANT_FOR_THE_COMMAND:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._hear)

    def _hear(self, number: int, _: FrameType | None) -> None:
        if signal.Signals(number).name not in _NOT_STOPPING:
            self.stopped_by = number
        is_from_the_keyboard = number == signal.SIGINT and any(map(os.isatty, range(3)))
        has_reached_the_group = is_from_the_keyboard or not self.is_lead
        if self._child and not has_reached_the_group:
            passing_on = threading.Timer(_SECONDS_BEFORE_PASSING_ON, self._child.send_signal, [number])
            passing_on.daemon = True
            passing_on.start()

    def run(self, plan: Plan, inherited: Sequence[int]) -> int:
        Path(plan.folder).mkdir(parents=True, exist_ok=True)
        # The order of a set of words decides many a vocabulary.
        environment = {"PYTHONHASHSEED": str(SEED), **os.environ, format.TRIAL_VARIABLE: plan.as_text()}
        try:
            self._child = subprocess.Popen(self._command, env=environment, pass_fds=inherited)
        except OSError as error:
            _say(f"cannot run {self._command[0]}: {error.strerror}")
            return CANNOT_RUN
        if self.stopped_by:  # while it was being started
            self._child.send_signal(self.stopped_by)
        status = self._child.wait()
        if status in _INTERRUPTED:
            self.stopped_by = signal.SIGINT
        return status


def _run_all(runner: _Runner, plans: Sequence[Plan]) -> int:
    """Returns the first failure's status."""
    from optiviz.watching.results import Results

    results = Results(runner.path)
    first_failure = 0
    for place, plan in enumerate(plans, 1):
        if runner.stopped_by:
            break
        name = plan.replacement.name if plan.replacement else ""
        if len(plans) > 1:
            _say(f"trial {place} of {len(plans)}: {name}")
        append_event(runner.path, "trial", name=name)
        with janitor_for(plan) as descriptors:
            status = runner.run(plan, descriptors)
            try:
                tidy(plan.folder, plan.home)
            except OSError as error:
                _say(f"cannot move the trial's files to {plan.folder}: {error}")
        if runner.stopped_by and not status:  # the script has caught it
            status = -runner.stopped_by
        error_text = "" if status else results.why_it_was_no_trial(plan)
        append_event(runner.path, "trial_end", status=status, error=error_text)
        lines, has_failed = results.of_latest_trial()
        for line in lines:
            _say(line)
        first_failure = first_failure or status or (_FAILED if has_failed else 0)
    if warning := results.warning():
        append_event(runner.path, "notice", text=warning)
        _say(warning)
    elif lowest := results.lowest():
        _say(lowest)
    return -runner.stopped_by or first_failure


def run_trials(texts: Sequence[str], command: Sequence[str]) -> None:
    plans = list(map(Plan.from_text, texts))
    runner = _Runner(command)
    writer = Writer(str(runner.path), on_fault=lambda _: None)
    writer.start()  # for its signs of life
    try:
        status = _run_all(runner, plans)
    except (InputError, OSError) as error:
        _say(f"the trials cannot go on: {error}")
        status = _FAILED
    with suppress(OSError):
        Path(plans[0].folder).parent.rmdir()  # if no trial has saved anything
    writer.close({"ends_the_command": True, "status": status} if runner.is_lead else None)
    sys.exit(shell_status(status))
