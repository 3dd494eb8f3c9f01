"""The commands. Each imports what it needs when it runs, so that --help and list answer at once."""

from pathlib import Path

import click

from optiviz.cli import watching
from optiviz.cli.options import Chosen, markers_option, takes_a_scenario, theme_option
from optiviz.cli.output import advise, print_json, print_results, progress
from optiviz.errors import InputError

# What `check` runs on, unless it is given a problem.
_CHECK_SURFACE = "rosenbrock"
_CHECK_STEPS = 100

scenario_argument = click.argument("scenario", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force_option = click.option("--force", is_flag=True, help="Replace a file that is not a picture or a history.")
run_option = click.option("--run", "run_name", metavar="NAME", help="Which run; by default the first.")


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="optiviz-tui")
@markers_option
@theme_option
@click.pass_context
def optiviz(context: click.Context, markers: str, theme: str) -> None:
    """A debugger for optimizers. With no command, it opens the lesson picker."""
    context.default_map = {name: {"markers": markers, "theme": theme} for name in ("play", "watch")}
    if context.invoked_subcommand is None:
        from optiviz.tui.launch import launch

        launch(None, markers=markers, theme=theme)


optiviz.add_command(watching.watch)
optiviz.add_command(watching.record)


@optiviz.command("list")
@json_option
def list_lessons(as_json: bool) -> None:
    """Name the bundled lessons."""
    from optiviz.scenario.library import lessons

    if as_json:
        print_json([{"name": each.name, "title": each.title, "summary": each.summary} for each in lessons()])
    else:
        width = max(len(each.name) for each in lessons())
        click.echo("\n".join(f"{each.name:<{width}}  {each.title}" for each in lessons()))


@optiviz.command()
@click.argument("names", nargs=-1, metavar="[SCENARIO | RECORDING OR LOG...]")
@click.option("--paused", is_flag=True, help="Wait at step 0.")
@click.option("--speed", type=float, metavar="STEPS_PER_SECOND")
@markers_option
@theme_option
@takes_a_scenario
def play(chosen: Chosen, names: tuple[str, ...], paused: bool, speed: float | None, markers: str, theme: str) -> None:
    """Open a scenario, or recordings and logs, in the player. By default, the latest recording."""
    from optiviz.scenario.bugs import bugs
    from optiviz.tui.launch import launch, launch_bug_hunt, launch_logged
    from optiviz.watching import recent

    if not (names or chosen.has_options):
        names = tuple(map(str, recent.recordings()[:1]))
    if len(names) == 1 and names[0] in bugs() and not chosen.has_options:
        launch_bug_hunt(bugs()[names[0]], markers, theme)
    elif logs := chosen.take(names):
        launch_logged(logs, paused, speed, markers, theme)
    else:
        launch(chosen.load, paused, speed, markers, theme)


@optiviz.command()
@scenario_argument
@json_option
@click.option("--history", type=Path, metavar="FILE.csv", help="Write every step's figures.")
@click.option("--updates", type=Path, metavar="FILE.csv", help="On a network, write every update of the first seed.")
@force_option
@takes_a_scenario
def run(chosen: Chosen, as_json: bool, history: Path | None, updates: Path | None, force: bool) -> None:
    """Run a scenario with no TUI, and print the results."""
    from optiviz.analysis.results import results
    from optiviz.export.destinations import check_destination
    from optiviz.export.history import history_csv
    from optiviz.files import write_atomically
    from optiviz.jobs.experiment import Experiment

    scenario = chosen.load()
    if updates and not scenario.is_network:
        raise InputError("--updates is for networks; on a surface every step is one update, so use --history")
    if updates and history and updates.resolve() == history.resolve():
        raise InputError("--history and --updates need a file each")
    for path in filter(None, (history, updates)):
        check_destination(scenario, path, ".csv", force, "--force")
    with progress("running") as report:
        experiment = Experiment(scenario).finish(report)
    try:
        if history:
            write_atomically(history, history_csv(experiment))
        if updates:
            from optiviz.export.formats import export_updates

            advise(export_updates(experiment, updates))
    finally:
        print_results(results(experiment), as_json)


@optiviz.command()
@scenario_argument
@run_option
@click.option("--step", type=int, default=1, metavar="N", help="Step 1 is the first update; on a network, an epoch.")
@click.option("--update", type=int, metavar="N", help="Which update of the epoch; by default the last.")
@takes_a_scenario
def explain(chosen: Chosen, run_name: str | None, step: int, update: int | None) -> None:
    """Print one step's arithmetic."""
    from optiviz.analysis.explain import explain_step
    from optiviz.text import printable

    click.echo(printable(explain_step(chosen.load(), run_name, step, update)))


@optiviz.command()
@scenario_argument
@run_option
@click.option(
    "--x", required=True, metavar="NAME=from:to:count[:log]", help="The first setting, or start.NAME for a variable."
)
@click.option("--y", metavar="NAME=from:to:count[:log]", help="The second setting, or start.NAME.")
@json_option
@takes_a_scenario
def sweep(chosen: Chosen, run_name: str | None, x: str, y: str | None, as_json: bool) -> None:
    """Map outcomes over a grid of settings."""
    from optiviz.search.axis import Axis
    from optiviz.search.sweep import Grid, Sweep
    from optiviz.text import strict

    scenario = chosen.load()
    grid = Grid(scenario, scenario.run_index(run_name), Axis.parse(x), Axis.parse(y) if y else None)
    with progress("sweeping") as report:
        Sweep([grid]).finish(report)
    if grid.endings.failure:
        click.echo(f"some cells failed: {grid.endings.failure}", err=True)
    if as_json:
        print_json(strict({name: table.tolist() for name, table in grid.tables().items()}))
    else:
        from optiviz.export.printed_map import printed_map

        click.echo(printed_map(grid, scenario.names[grid.index]))


@optiviz.command()
@scenario_argument
@click.option("--trials", type=int, metavar="N", help="For each run: by default 600 on a surface, 24 on a network.")
@json_option
@takes_a_scenario
def tune(chosen: Chosen, trials: int | None, as_json: bool) -> None:
    """Tune every run on an equal budget, then race them."""
    from optiviz.analysis.results import results
    from optiviz.jobs.experiment import Experiment
    from optiviz.search.tuning import Tuning

    with progress("tuning") as report:
        tuning = Tuning(chosen.load(), trials).finish(report)
    with progress("racing") as report:
        race = Experiment(tuning.winners()).finish(report)
        raced = results(race)
    if not as_json:
        click.echo(tuning.summary() + "\n")
    print_results(raced | {"trials": tuning.trials, "score": tuning.score_text}, as_json)


@optiviz.command()
@click.argument("optimizer", metavar="FILE.py:Class")
@scenario_argument
@click.option("--against", required=True, metavar='"adam lr=0.1"', help="The reference.")
@click.option("--tolerance", type=float, default=1e-6, help="Relative; by default 1e-6.")
@takes_a_scenario
def check(chosen: Chosen, optimizer: str, against: str, tolerance: float) -> int:
    """Find the first step at which two optimizers part."""
    from optiviz.analysis.parting import compare, paired_runs

    if chosen.options["runs"]:
        raise InputError("check compares its argument with --against, so it takes no --opt")
    problem = {}
    if not chosen.names_a_problem:
        problem = {"surface": _CHECK_SURFACE, "steps": chosen.options["steps"] or _CHECK_STEPS}
    scenario = chosen.load(runs=paired_runs(optimizer, against), **problem)
    agree, finding = compare(scenario, tolerance)
    click.echo(finding)
    return 0 if agree else 1


@optiviz.command()
@click.argument("names", nargs=-1, required=True, metavar="[SOURCE...] FILE.{gif,png,svg,csv,toml,py}")
@click.option("--step", type=int, metavar="N", help="The step to picture, or to animate up to.")
@force_option
@takes_a_scenario
def export(chosen: Chosen, names: tuple[str, ...], step: int | None, force: bool) -> None:
    """Write an animation, a picture, the history, the scenario or a script.

    SOURCE is one scenario, or any number of recordings and logs.
    """
    from optiviz.export import formats
    from optiviz.export.destinations import check_destination
    from optiviz.jobs.experiment import Experiment

    *sources, destination = names
    if not (sources or chosen.names_a_problem):
        raise InputError("export takes a scenario and one file to write, as in: optiviz export momentum race.gif")
    path = Path(destination)
    if logs := chosen.take(sources):
        advise(formats.export_logged(logs, path, step, force, "--force"))
        return
    scenario = chosen.load()
    check_destination(scenario, path, formats.format_of(path, step), force, "--force")
    with Experiment(scenario) as experiment, progress("running") as report:
        advice = formats.export(experiment, path, step, report, overwrite=force)
    advise(advice)


@optiviz.command()
@click.argument("names", nargs=-1, metavar="[SCENARIO | RECORDING OR LOG...]")
@json_option
@takes_a_scenario
def diagnose(chosen: Chosen, names: tuple[str, ...], as_json: bool) -> int:
    """Say what went wrong in training. The exit status is 1 if anything did."""
    from optiviz.export import diagnosis
    from optiviz.sources.opening import open_logged

    if not (names or chosen.names_a_problem):
        raise InputError("diagnose takes a recording, a log or a scenario, as in: optiviz diagnose run.optiviz")
    if logs := chosen.take(names):
        diagnosed = diagnosis.of_logged(open_logged(logs))
    else:
        from optiviz.jobs.experiment import Experiment

        with progress("running") as report:
            diagnosed = diagnosis.of_simulated(Experiment(chosen.load()).finish(report))
    if as_json:
        print_json(diagnosed)
    else:
        click.echo(diagnosis.diagnosis_text(diagnosed))
    return 1 if any(run["findings"] for run in diagnosed["runs"]) else 0
