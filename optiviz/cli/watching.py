"""The commands that run a training script of the user's."""

import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from optiviz.cli.options import markers_option, theme_option
from optiviz.text import printable

if TYPE_CHECKING:
    from optiviz.sources.recording.feed import RecordingFeed
    from optiviz.watching.command import KeptCommand

# From before optiviz has set anything for itself, such as a count of threads, which would change a script's results.
_ENVIRONMENT = dict(os.environ)
_LINES_OF_A_FAILURE = 20
_SECONDS_FOR_A_STOP = 10

_ALL_AFTER_THE_SCRIPT_IS_ITS_OWN = {"allow_interspersed_args": False}
_words_argument = click.argument(
    "words", nargs=-1, required=True, type=click.UNPROCESSED, metavar="SCRIPT.py [ARGS] | -- COMMAND"
)
_force_option = click.option("--force", is_flag=True, help="Replace the file if it is there.")


@click.command(context_settings=_ALL_AFTER_THE_SCRIPT_IS_ITS_OWN)
@click.option("-o", "--output", type=Path, required=True, metavar="FILE.optiviz", help="Where to record.")
@_force_option
@_words_argument
def record(output: Path, force: bool, words: tuple[str, ...]) -> int:
    """Record a training script, with no TUI."""
    from optiviz.watching.command import resolved, run_in_place
    from optiviz.watching.new_recording import NewRecording

    command = resolved(words, _ENVIRONMENT)
    return run_in_place(command, _ENVIRONMENT, NewRecording(output, command, force, "--force"))


@click.command(context_settings=_ALL_AFTER_THE_SCRIPT_IS_ITS_OWN)
@click.option("-o", "--output", type=Path, metavar="FILE.optiviz", help="By default, in optiviz's own folder.")
@_force_option
@markers_option
@theme_option
@_words_argument
def watch(output: Path | None, force: bool, markers: str, theme: str, words: tuple[str, ...]) -> int:
    """Run a training script unchanged, and watch it in the player."""
    from optiviz.tui.launch import check_terminal, show
    from optiviz.watching import recent
    from optiviz.watching.command import KeptCommand, resolved
    from optiviz.watching.new_recording import NewRecording

    check_terminal("to record without one, use: optiviz record")
    command = resolved(words, _ENVIRONMENT)
    script = next((word for word in words if word.endswith(".py")), words[0])
    recording = NewRecording(output or recent.default_path(script), command, force, "--force")
    training = KeptCommand(command, _ENVIRONMENT, recording)  # first, so that it loads while the player does

    from optiviz.player.session import follow
    from optiviz.sources.followed import Followed
    from optiviz.sources.recording.feed import RecordingFeed

    feed = RecordingFeed(recording.path)
    try:
        feed.read()
        show(follow(Followed([feed])), markers, theme, training)
    finally:
        _report(training, feed, output or recording.path)
    return training.status or 0


def _report(training: "KeptCommand", feed: "RecordingFeed", path: Path) -> None:
    if training.was_interrupted:
        training.wait(_SECONDS_FOR_A_STOP)
    again = f"optiviz play {shlex.quote(str(path))}"
    if training.status is None:
        lines = [f"The script is still running. To watch it: {again}", f"To stop it: {training.how_to_stop}"]
    elif training.status and not training.was_interrupted:
        feed.read_to_the_end()
        lines = feed.console.lines(len(feed.console), _LINES_OF_A_FAILURE)
        if any(line.startswith("EOFError") for line in lines):
            lines.append("Under watch a script gets no input. To type some, use optiviz record, and play it elsewhere.")
        lines.append(f"The script exited with status {training.status}. To see its recording: {again}")
    else:
        lines = [f"To see the recording again: {again}"]
    print(printable("\n".join(lines)), file=sys.stderr)
