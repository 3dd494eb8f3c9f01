"""The commands that run a training script of the user's."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from optiviz.cli.options import markers_option, theme_option
from optiviz.text import printable
from optiviz.watching.environment import USERS_ENVIRONMENT

if TYPE_CHECKING:
    from optiviz.sources.recording.feed import RecordingFeed
    from optiviz.watching.command import KeptCommand
    from optiviz.watching.new_recording import NewRecording

_LINES_OF_A_FAILURE = 20
_SECONDS_FOR_A_STOP = 10
_MOST_STEPS = 2**32 - 1  # that a recording can number

_ALL_AFTER_THE_SCRIPT_IS_ITS_OWN = {"allow_interspersed_args": False}
_words_argument = click.argument(
    "words", nargs=-1, required=True, type=click.UNPROCESSED, metavar="SCRIPT.py [ARGS] | -- COMMAND"
)
_force_option = click.option("--force", is_flag=True, help="Replace the file if it is there.")
_opt_option = click.option(
    "--opt", "texts", multiple=True, metavar="TEXT", help="Run the script with this optimizer; once for each --opt."
)
_steps_option = click.option(
    "--steps", type=click.IntRange(1, _MOST_STEPS), metavar="N", help="End it after N updates."
)
_range_test_option = click.option("--range-test", is_flag=True, help="Raise its rate until the loss breaks.")


def _begin(
    output: Path | None, force: bool, texts: Sequence[str], steps: int | None, range_test: bool, words: Sequence[str]
) -> tuple["NewRecording", Sequence[str]]:
    """Returns the recording, and the command that is to fill it."""
    from optiviz.sources.recording.words import script_among
    from optiviz.watching import recent
    from optiviz.watching.command import resolved
    from optiviz.watching.race import race_for
    from optiviz.watching.starting import begin_recording

    command = resolved(words, USERS_ENVIRONMENT)
    race = race_for(command, texts, steps, range_test)
    path = output or recent.default_path(script_among(words))
    recording, to_run, announcement = begin_recording(path, command, race, Path.cwd(), force)
    if announcement:
        print(f"optiviz: {printable(announcement)}", file=sys.stderr, flush=True)
    return recording, to_run


@click.command(context_settings=_ALL_AFTER_THE_SCRIPT_IS_ITS_OWN)
@click.option("-o", "--output", type=Path, required=True, metavar="FILE.optiviz", help="Where to record.")
@_force_option
@_opt_option
@_steps_option
@_range_test_option
@_words_argument
def record(**options: Any) -> int:
    """Record a training script, with no TUI."""
    from optiviz.watching.command import run_in_place

    recording, command = _begin(**options)
    return run_in_place(command, USERS_ENVIRONMENT, recording)


@click.command(context_settings=_ALL_AFTER_THE_SCRIPT_IS_ITS_OWN)
@click.option("-o", "--output", type=Path, metavar="FILE.optiviz", help="By default, in optiviz's own folder.")
@_force_option
@_opt_option
@_steps_option
@_range_test_option
@markers_option
@theme_option
@_words_argument
def watch(output: Path | None, markers: str, theme: str, **options: Any) -> int:
    """Run a training script unchanged, and watch it in the player."""
    from optiviz.tui.launch import check_terminal, show
    from optiviz.watching.command import KeptCommand

    check_terminal("to record without one, use: optiviz record")
    recording, command = _begin(output, **options)
    training = KeptCommand(command, USERS_ENVIRONMENT, recording)  # first, so that it loads while the player does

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
