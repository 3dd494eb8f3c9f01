"""Keeps unsaved edits when the TUI is ended from outside, as when an SSH link drops."""

import time
from pathlib import Path

import click

from optiviz.errors import InputError
from optiviz.scenario.saving import save
from optiviz.scenario.scenario import Scenario


def _folder() -> Path:
    return Path(click.get_app_dir("optiviz")) / "recovered"


def keep(scenario: Scenario) -> str:
    path = _folder() / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{scenario.name}.toml"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        save(scenario, path)
    except (OSError, InputError) as error:
        return f"optiviz: unsaved edits could not be kept: {error}"
    return f"optiviz: unsaved edits were kept in {path}"


def newest() -> list[Path]:
    return sorted(_folder().glob("*.toml"), reverse=True)[:3]
