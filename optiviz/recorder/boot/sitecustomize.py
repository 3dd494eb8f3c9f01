"""Python runs this as it starts, since `optiviz record` puts this folder on PYTHONPATH."""

import importlib.util
import os
import sys

_PACKAGE = "optiviz.recorder"
_FOLDER = os.path.dirname(__file__)


def _start_recorder() -> None:
    """By its path, so that nothing else of optiviz's environment becomes visible."""
    spec = importlib.util.spec_from_file_location(_PACKAGE, os.path.join(os.path.dirname(_FOLDER), "__init__.py"))
    assert spec is not None
    sys.modules[_PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{_PACKAGE}.process").record_this_process()


def _run_hidden_sitecustomize() -> None:
    this = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        importlib.import_module(__name__)
    else:
        sys.modules[__name__] = this


sys.path[:] = [folder for folder in sys.path if folder != _FOLDER]
try:
    _start_recorder()
except Exception as error:
    if "OPTIVIZ_TRIAL" in os.environ:  # run as usual, it would replace real checkpoints
        sys.stderr.write("optiviz: " + sys.executable + " cannot run a trial: " + repr(error) + "\n")
        sys.stderr.flush()
        os._exit(2)
    sys.stderr.write("optiviz: " + sys.executable + " cannot be recorded, and runs as usual: " + repr(error) + "\n")
_run_hidden_sitecustomize()
