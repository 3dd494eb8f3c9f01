"""Makes this process part of a trial."""

from __future__ import annotations

from functools import partial
from types import ModuleType

from ..imports import ImportWatcher
from ..patches import Patches
from ..recorder import Recorder
from .files.calls import divert_python, divert_safetensors, divert_torch, note_training
from .files.overlay import Overlay
from .plan import Plan
from .seeds import seed_numpy, seed_python, seed_torch
from .voice import Voice


def start_trial(plan: Plan, recorder: Recorder) -> None:
    overlay = Overlay(plan.folder, plan.home)
    divert_python(overlay)
    seed_python()

    def take_torch(torch: ModuleType) -> None:
        from .hooks import Hooks

        divert_torch(torch, overlay)
        Hooks(plan, Voice(recorder), Patches(), partial(note_training, overlay))
        seed_torch(torch)

    imports = ImportWatcher()  # after the recorder's, so that it acts after that too
    imports.when_imported("torch", take_torch)
    imports.when_imported("numpy.random", seed_numpy)
    imports.when_imported("safetensors", lambda module: divert_safetensors(module, overlay))
