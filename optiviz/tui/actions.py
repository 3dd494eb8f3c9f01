"""The one table of actions. Keys, the footer, the help, the command palette and the manual all read it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from optiviz.tui.commands import anywhere, data, files, leaving, looking, moving, own_code, problems, runs, trials

if TYPE_CHECKING:
    from optiviz.tui.stage import Stage

_KEY_NAMES = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "esc"}


@dataclass(frozen=True)
class Action:
    key_names: str  # parted by spaces
    text: str
    run: Callable[[Any], object]
    footer: str = ""  # "keys label", if it belongs in the footer
    rank: int = 9  # a narrow footer keeps the lowest
    scope: str = ""
    group: str = ""

    @property
    def keys(self) -> list[str]:
        return self.key_names.split()

    @property
    def keys_text(self) -> str:
        parts = self.keys[0].split("+") if len(self.keys[0]) > 1 else self.keys[:1]
        return "+".join(_KEY_NAMES.get(part, part) for part in parts)


def _group(name: str, scope: str, *actions: Action) -> list[Action]:
    return [replace(action, group=name, scope=action.scope or scope) for action in actions]


def _replacing_the_experiment(choose: Callable[..., object]) -> Callable[[Any], None]:
    return lambda player: leaving.before_leaving(player, partial(choose, player, player.open))


ACTIONS = [
    *_group(
        "Playback", "player",
        Action("space", "Play or pause", moving.play_or_pause, "space play", 0),
        Action("right", "One step forwards", partial(looking.arrow_key, across=1, up=0), "←→ step", 1),
        Action("left", "One step back", partial(looking.arrow_key, across=-1, up=0)),
        Action("shift+right pagedown", "Leap forwards", partial(moving.leap, direction=1)),
        Action("shift+left pageup", "Leap back", partial(moving.leap, direction=-1)),
        Action("home", "First step", lambda player: player.session.seek(0)),
        Action("end", "Last step", lambda player: player.session.seek(player.session.last)),
        Action("+ =", "Faster", partial(moving.change_speed, direction=1), "+- speed", 8),
        Action("-", "Slower", partial(moving.change_speed, direction=-1)),
        Action("g", "Go to a step", moving.go_to_step),
        Action("n", "Next event: a rise, a new leader, an end", partial(moving.next_event, direction=1)),
        Action("N", "Previous event", partial(moving.next_event, direction=-1)),
        Action("B", "Set a breakpoint", moving.choose_breakpoint),
    ),
    *_group(
        "Understand", "player",
        Action("i", "Inspector: this step's arithmetic", looking.toggle_inspector, "i inspect", 4),
        Action("w", "Slow mode: walk one equation at a time", looking.toggle_slow_mode),
        Action("j", "Scroll the inspector down", partial(looking.scroll_inspector, direction=1)),
        Action("k", "Scroll the inspector up", partial(looking.scroll_inspector, direction=-1)),
        Action(">", "Next update within the epoch", partial(moving.step_update, direction=1), scope="network"),
        Action("<", "Previous update within the epoch", partial(moving.step_update, direction=-1), scope="network"),
        Action("enter", "Details: verdict, traceback, data and notes", looking.show_details),
        Action("M", "Settings map: which values work", anywhere.open_settings_map, "M map", 7),
        Action("A", "Basin map: where each start leads", anywhere.open_basin_map, scope="surface"),
        Action("R", "Fair race: tune every run, then race", trials.fair_race, "R race"),
        Action("S", "Repeat over 12 seeds, or go back to one", trials.toggle_seeds, "S seeds"),
        Action("#", "Choose the number of seeds", trials.choose_seed_count),
    ),
    *_group(
        "Runs", "player",
        Action("down", "Focus the next run", partial(looking.arrow_key, across=0, up=-1), "↑↓ run", 2),
        Action("up", "Focus the previous run", partial(looking.arrow_key, across=0, up=1)),
        Action("]", "Nudge the marked setting up", partial(runs.nudge, direction=1), "[] tune", 3),
        Action("[", "Nudge the marked setting down", partial(runs.nudge, direction=-1)),
        Action("}", "Nudge it up a lot", partial(runs.nudge, direction=1, is_coarse=True)),
        Action("{", "Nudge it down a lot", partial(runs.nudge, direction=-1, is_coarse=True)),
        Action(".", "Mark the next setting", partial(runs.pick_knob, direction=1)),
        Action(",", "Mark the previous setting", partial(runs.pick_knob, direction=-1)),
        Action("e", "Edit the run: type its settings or a schedule", runs.type_settings, "e edit", 8),
        Action("b", "Branch: change a setting from the cursor on", runs.branch, "b branch", 8),
        Action("a", "Add a run", runs.add_run, "a add"),
        Action("d", "Copy the run", runs.copy_run),
        Action("o", "Swap the optimizer", runs.swap_optimizer),
        Action("x delete", "Remove the run", runs.remove_run),
        Action("h", "Hide or show the run", looking.hide_run),
        Action("u ctrl+z", "Undo", runs.undo),
        Action("U ctrl+y", "Redo", runs.redo),
    ),
    *_group(
        "View", "player",
        Action("c", "Compare: overlaid or side by side", partial(looking.toggle, option="is_split"), "c compare", 5),
        Action("tab", "Select the next panel", partial(looking.select_panel, direction=1)),
        Action("shift+tab", "Select the previous panel", partial(looking.select_panel, direction=-1)),
        Action("m", "Maximise the panel", partial(looking.toggle, option="is_maximised")),
        Action("v", "Show another panel", looking.choose_panel, "v panels", 6),
        Action("V", "Close the panel", looking.close_panel),
        Action("l", "Loss on a log or a linear axis", looking.toggle_log),
        Action("G", "Curves against steps or gradient evaluations", partial(looking.toggle, option="by_evaluations")),
        Action("z", "Zoom in", partial(looking.zoom, factor=0.5), scope="surface"),
        Action("Z", "Zoom out", partial(looking.zoom, factor=2), scope="surface"),
        Action("p", "Pan with the arrows; in 3-D, turn", partial(looking.give_arrows_to, what="view"), scope="surface"),
        Action("f", "Follow the focused run", partial(looking.toggle, option="follows"), scope="surface"),
        Action("3", "3-D view", looking.toggle_relief, scope="surface"),
        Action("0", "Reset the view", looking.reset_view, scope="surface"),
    ),
    *_group(
        "Experiment", "player",
        Action("s", "Move the start by keys or click", partial(looking.give_arrows_to, what="start"), scope="surface"),
        Action("F", "Type a function, or name a surface", problems.edit_formula, scope="surface"),
        Action("W", "Set the budget, the start or the network's shape", problems.edit_setup),
        Action("D", "Train on other data", _replacing_the_experiment(data.choose_data)),
        Action("E", "Write an update rule", own_code.edit_rule),
        Action("r", "Reload your Python files", own_code.reload_code),
        Action("ctrl+s", "Save the scenario", files.save_scenario),
        Action("O", "Open a scenario", _replacing_the_experiment(files.open_file)),
        Action("X", "Export a GIF, a picture, a CSV or a script", files.export_file),
        Action("escape", "Cancel, or go back to the lessons", leaving.go_back),
    ),
    *_group(
        "Maps", "maps",
        Action("right", "Move right", lambda screen: screen.move(1, 0), "←→↑↓ move", 0),
        Action("left", "Move left", lambda screen: screen.move(-1, 0)),
        Action("up", "Move up; among curves, the previous run", lambda screen: screen.move(0, 1)),
        Action("down", "Move down; among curves, the next run", lambda screen: screen.move(0, -1)),
        Action("shift+right", "Leap right", lambda screen: screen.move(8, 0)),
        Action("shift+left", "Leap left", lambda screen: screen.move(-8, 0)),
        Action("shift+up", "Leap up", lambda screen: screen.move(0, 8)),
        Action("shift+down", "Leap down", lambda screen: screen.move(0, -8)),
        Action("enter", "Add this cell as a run", lambda screen: screen.accept(), "enter add run", 1, "map"),
        Action("enter", "Start from here", lambda screen: screen.accept(), "enter start here", 1, "basins"),
        Action("z", "Zoom in on the cursor", lambda screen: screen.zoom(0.4), "zZ zoom", 2),
        Action("Z", "Zoom out", lambda screen: screen.zoom(2.5)),
        Action("x", "Choose the setting across", lambda screen: screen.choose_axis(False), "xy axes", 3, "map"),
        Action("y", "Choose the setting up, or none", lambda screen: screen.choose_axis(True), scope="map"),
        Action("l", "Show steps or loss", lambda screen: screen.next_measure(), "l steps/loss", 5, "map"),
        Action("escape", "Cancel, and go back to the player", lambda screen: screen.leave(), "esc back", 4),
    ),
    *_group(
        "Lessons", "picker",
        Action("down", "Next lesson", lambda picker: picker.move(1), "↑↓ choose", 0),
        Action("up", "Previous lesson", lambda picker: picker.move(-1)),
        Action("end pagedown", "Last entry", lambda picker: picker.move(99)),
        Action("home pageup", "First lesson", lambda picker: picker.move(-99)),
        Action("enter space", "Open it", lambda picker: picker.open(), "enter open", 1),
        Action("/", "Search (or just type)", lambda picker: picker.begin_search(), "/ search", 2),
        Action("escape", "Clear the search", lambda picker: picker.end_search()),
    ),
    *_group(
        "Everywhere", "all",
        Action("?", "Help", lambda stage: anywhere.show_help(stage, actions_for(stage)), "? help"),
        Action("ctrl+p", "Command palette", lambda stage: anywhere.show_palette(stage, actions_for(stage))),
        Action("ctrl+t t", "Dark or light theme", anywhere.switch_theme),
        Action("q", "Quit", lambda stage: leaving.before_leaving(stage.app.player, stage.app.exit), "q quit"),
    ),
]  # fmt: skip


def actions_for(stage: "Stage") -> list[Action]:
    scopes = stage.scopes()
    return [action for action in ACTIONS if action.scope in scopes]
