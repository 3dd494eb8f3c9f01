"""Records a whole process that `optiviz record` or `optiviz watch` has started, directly or through others."""

from __future__ import annotations

import atexit
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from .format import LEAD_VARIABLE, PATH_VARIABLE, START_VARIABLE, TRIAL_VARIABLE
from .recorder import Recorder, active, log


class _StandIn:
    """The last finder on `sys.meta_path`. It gives `optiviz.log` to a Python that has no optiviz."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name == "optiviz" else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(log=log)


def record_this_process() -> None:
    if PATH_VARIABLE not in os.environ:
        return
    lead = os.environ.get(LEAD_VARIABLE)
    started = float(os.environ[START_VARIABLE])
    recorder = Recorder(os.environ[PATH_VARIABLE], started, with_console=lead is not None)
    sys.meta_path.append(_StandIn())
    if TRIAL_VARIABLE in os.environ:
        from .trial.plan import Plan
        from .trial.start import start_trial

        start_trial(Plan.from_text(os.environ[TRIAL_VARIABLE]), recorder)

    def is_lead() -> bool:
        return lead == str(os.getpid())

    def end() -> None:
        if recorder in active:
            recorder.end(getattr(sys, "last_value", None), ends_the_command=is_lead())

    def after_fork() -> None:
        recorder.begin_afresh()
        util = sys.modules.get("multiprocessing.util")
        if util:  # its children skip atexit, and drop the finalizers that they inherit
            util.register_after_fork(recorder, lambda _: util.Finalize(None, end, exitpriority=0))

    atexit.register(end)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=after_fork)
    if is_lead():
        recorder.writer.start()
