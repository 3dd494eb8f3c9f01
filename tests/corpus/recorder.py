"""Records cases, each in a process of its own, forked from one that has imported torch."""

import contextlib
import io
import multiprocessing
import sys
import types
from pathlib import Path

import optiviz


def record(text, path):
    """The script's globals are `__main__`'s, since parameters are named by those."""
    main = sys.modules["__main__"]
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        with contextlib.redirect_stdout(io.StringIO()), optiviz.recording(path, overwrite=True):
            exec(compile(text, "case.py", "exec"), vars(script))
    finally:
        sys.modules["__main__"] = main
    return path


def _record_on_one_core(text, path):
    import torch

    torch.set_num_threads(1)
    record(text, path)


def record_all(cases, folder):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch._dynamo", "sklearn.datasets", "optiviz.api.recording", __name__])
    paths = [Path(folder, f"{case.name}.optiviz") for case in cases]
    with context.Pool(2, maxtasksperchild=1) as pool:
        pool.starmap(_record_on_one_core, zip((case.text for case in cases), paths), chunksize=1)
    return paths
