"""The one table of actions. The bindings, the footer, the help, the command palette and the manual all read it."""

from dataclasses import replace
from functools import partial

from optiviz.player.view import Arrows
from optiviz.record.source import Capability
from optiviz.tui.commands import (
    data,
    details,
    files,
    findings,
    layers,
    leaving,
    looking,
    maps,
    moving,
    own_code,
    problems,
    range_test,
    runs,
    settings,
    steering,
    trials,
)
from optiviz.tui.commands.surface_view import arrow_key, give_arrows_to, reset_view, toggle_relief, zoom
from optiviz.tui.screens.basin_map import BasinMap
from optiviz.tui.screens.map_screen import MapScreen
from optiviz.tui.screens.picker import Picker
from optiviz.tui.screens.player import Player
from optiviz.tui.screens.settings_map import SettingsMap
from optiviz.tui.widgets.help import show_help, show_palette
from optiviz.tui.widgets.keys import Action, Hint
from optiviz.tui.widgets.stage import Stage

SURFACE = (Capability.SURFACE,)
LAYERS = (Capability.LAYERS,)
REPLAY = (Capability.REPLAY,)
EDITING = (Capability.EDITING,)
INSPECTION = (Capability.INSPECTION,)
LOGGED = (Capability.LOGGED,)
CONSOLE = (Capability.CONSOLE,)
STEERING = (Capability.STEERING,)
PAUSED = (Capability.STEERING, Capability.PAUSED)
_LEAP = 8  # cells of a map


def _group(name: str, screen: type[Stage], *actions: Action) -> list[Action]:
    return [replace(action, group=name, screen=action.screen or screen) for action in actions]


ACTIONS = [
    *_group(
        "Playback", Player,
        Action("space", "Play or pause", moving.play_or_pause, Hint("space", "play", rank=0)),
        Action("right", "One step forwards", partial(arrow_key, across=1, up=0), Hint("←→", "step", rank=1)),
        Action("left", "One step back", partial(arrow_key, across=-1, up=0)),
        Action("shift+right pagedown", "Leap forwards", partial(moving.leap, direction=1)),
        Action("shift+left pageup", "Leap back", partial(moving.leap, direction=-1)),
        Action("home", "First step", lambda player: player.session.seek(0)),
        Action("end", "Last step; on a live run, stay there", lambda player: player.session.go_to_the_end()),
        Action("+ =", "Faster", partial(moving.change_speed, direction=1), Hint("+-", "speed", rank=8)),
        Action("-", "Slower", partial(moving.change_speed, direction=-1)),
        Action("g", "Go to a step", moving.go_to_step),
        Action("n", "Next event: a finding, a rise, a new leader, an end", partial(moving.next_event, direction=1)),
        Action("N", "Previous event", partial(moving.next_event, direction=-1)),
        Action("B", "Set a breakpoint", moving.choose_breakpoint),
    ),
    *_group(
        "Stepping in", Player,
        Action("P", "Resume the script", steering.resume, Hint("P", "resume", rank=-2), PAUSED),
        Action("P", "Pause the script", steering.pause, Hint("P", "pause script", rank=-2), STEERING),
        Action(">", "Let the script take one update", steering.take_one_update, Hint(">", "update", rank=-1), PAUSED),
        Action(
            "e", "Change the script's rate, decay or clipping", steering.step_in, Hint("e", "step in", rank=1), STEERING
        ),
        Action("r", "Restore the weights at the cursor", steering.restore, Hint("r", "restore", rank=9), STEERING),
        Action("K", "Stop the script", steering.stop, needs=STEERING),
    ),
    *_group(
        "Understand", Player,
        Action(
            "i", "Inspector: this step's arithmetic or figures", looking.toggle_inspector,
            Hint("i", "inspect", rank=4), INSPECTION,
        ),
        Action("!", "Show a finding with its evidence", findings.show_evidence, Hint("!", "findings", rank=2), LOGGED),
        Action("!", "Show a finding with its evidence", findings.show_evidence, needs=LAYERS + REPLAY),
        Action("w", "Slow mode: walk one equation at a time", looking.toggle_slow_mode, needs=REPLAY),
        Action("j", "Scroll the inspector or the console down", partial(looking.scroll, direction=1), needs=INSPECTION),
        Action("k", "Scroll the inspector or the console up", partial(looking.scroll, direction=-1), needs=INSPECTION),
        Action("L", "Explore the map of layers", layers.toggle_exploring, Hint("L", "layers", rank=3), LAYERS + LOGGED),
        Action("L", "Explore the map of layers", layers.toggle_exploring, needs=LAYERS + REPLAY),
        Action("y", "Choose the figure on the map of layers", layers.choose_measure, needs=LAYERS),
        Action("/", "Filter the layers by name", layers.filter_layers, needs=LAYERS),
        Action(">", "Next update within the epoch", partial(moving.step_update, direction=1), needs=REPLAY + LAYERS),
        Action(
            "<", "Previous update within the epoch", partial(moving.step_update, direction=-1), needs=REPLAY + LAYERS
        ),
        Action("enter", "Details: verdict, traceback, data and notes", details.show_details),
        Action("M", "Settings map: which values work", maps.open_settings_map, Hint("M", "map", rank=7), EDITING),
        Action("A", "Basin map: where each start leads", maps.open_basin_map, needs=EDITING + SURFACE),
        Action("R", "Fair race: tune every run, then race", trials.fair_race, Hint("R", "race", rank=11), EDITING),
        Action(
            "R", "Range test: run it again with a rising rate", range_test.ask, Hint("R", "range", rank=11), CONSOLE
        ),
        Action(
            "S", "Repeat over 12 seeds, or go back to one", trials.toggle_seeds, Hint("S", "seeds", rank=12), EDITING
        ),
        Action("#", "Choose the number of seeds", trials.choose_seed_count, needs=EDITING),
    ),
    *_group(
        "Runs", Player,
        Action("down", "Focus the next run", partial(arrow_key, across=0, up=-1), Hint("↑↓", "run", rank=2)),
        Action("up", "Focus the previous run", partial(arrow_key, across=0, up=1)),
        Action(
            "]", "Nudge the marked setting up", partial(settings.nudge, direction=1),
            Hint("[]", "tune", rank=3), EDITING,
        ),
        Action("[", "Nudge the marked setting down", partial(settings.nudge, direction=-1), needs=EDITING),
        Action("}", "Nudge it up a lot", partial(settings.nudge, direction=1, is_coarse=True), needs=EDITING),
        Action("{", "Nudge it down a lot", partial(settings.nudge, direction=-1, is_coarse=True), needs=EDITING),
        Action(".", "Mark the next setting", partial(settings.pick_knob, direction=1), needs=EDITING),
        Action(",", "Mark the previous setting", partial(settings.pick_knob, direction=-1), needs=EDITING),
        Action(
            "e", "Edit the run: type its settings or a schedule", runs.type_settings, Hint("e", "edit", rank=9), EDITING
        ),
        Action(
            "b", "Branch: change a setting from the cursor on", settings.branch, Hint("b", "branch", rank=10), EDITING
        ),
        Action("a", "Add a run", runs.add_run, Hint("a", "add", rank=13), EDITING),
        Action("d", "Copy the run", runs.copy_run, needs=EDITING),
        Action("o", "Swap the optimizer", runs.swap_optimizer, needs=EDITING),
        Action("x delete", "Remove the run", runs.remove_run, needs=EDITING),
        Action("h", "Hide or show the run", looking.hide_run),
        Action("u ctrl+z", "Undo", lambda player: player.editor.undo(), needs=EDITING),
        Action("U ctrl+y", "Redo", lambda player: player.editor.redo(), needs=EDITING),
    ),
    *_group(
        "View", Player,
        Action(
            "c", "Compare: overlaid or side by side", partial(looking.toggle, option="is_split"),
            Hint("c", "compare", rank=5),
        ),
        Action("tab", "Select the next panel", partial(looking.select_panel, direction=1)),
        Action("shift+tab", "Select the previous panel", partial(looking.select_panel, direction=-1)),
        Action("m", "Maximise the panel", partial(looking.toggle, option="is_maximised")),
        Action("v", "Show another panel", looking.choose_panel, Hint("v", "panels", rank=6)),
        Action("V", "Close the panel", looking.close_panel),
        Action("s", "Smooth the loss, more, or not", looking.change_smoothing, Hint("s", "smooth", rank=4), LOGGED),
        Action("s", "Smooth the batch loss", looking.change_smoothing, needs=LAYERS + REPLAY),
        Action("l", "Loss on a log or a linear axis", looking.toggle_log),
        Action(
            "G", "Curves against steps or gradient evaluations", partial(looking.toggle, option="by_evaluations"),
            needs=("evaluations",),
        ),
        Action("z", "Zoom in", partial(zoom, factor=0.5), needs=SURFACE),
        Action("Z", "Zoom out", partial(zoom, factor=2), needs=SURFACE),
        Action("p", "Pan with the arrows; in 3-D, turn", partial(give_arrows_to, what=Arrows.VIEW), needs=SURFACE),
        Action("f", "Follow the focused run", partial(looking.toggle, option="follows"), needs=SURFACE),
        Action("3", "3-D view", toggle_relief, needs=SURFACE),
        Action("0", "Reset the view", reset_view, needs=SURFACE),
    ),
    *_group(
        "Experiment", Player,
        Action(
            "s", "Move the start by keys or click", partial(give_arrows_to, what=Arrows.START), needs=EDITING + SURFACE
        ),
        Action("F", "Type a function, or name a surface", problems.edit_formula, needs=EDITING + SURFACE),
        Action("W", "Set the budget and the start", problems.edit_budget_and_start, needs=EDITING + SURFACE),
        Action("W", "Set the budget and the network's shape", problems.edit_network, needs=EDITING + LAYERS),
        Action("D", "Train on other data", partial(leaving.replace_scenario, choose=data.choose_data), needs=EDITING),
        Action("E", "Write an update rule", own_code.edit_rule, needs=EDITING),
        Action("r", "Reload your Python files", own_code.reload_code, needs=EDITING),
        Action("ctrl+s", "Save the scenario", files.save_scenario, needs=EDITING),
        Action("O", "Open a scenario", partial(leaving.replace_scenario, choose=files.open_file), needs=EDITING),
        Action("X", "Export a GIF, a picture, a CSV or a script", files.export_file, needs=EDITING),
        Action("X", "Export a GIF, a picture or a CSV", files.export_file, needs=LOGGED),
        Action("escape", "Cancel, or go back to the lessons", leaving.go_back),
    ),
    *_group(
        "Maps", MapScreen,
        Action("right", "Move right", lambda screen: screen.move(1, 0), Hint("←→↑↓", "move", rank=0)),
        Action("left", "Move left", lambda screen: screen.move(-1, 0)),
        Action("up", "Move up; among curves, the previous run", lambda screen: screen.move(0, 1)),
        Action("down", "Move down; among curves, the next run", lambda screen: screen.move(0, -1)),
        Action("shift+right", "Leap right", lambda screen: screen.move(_LEAP, 0)),
        Action("shift+left", "Leap left", lambda screen: screen.move(-_LEAP, 0)),
        Action("shift+up", "Leap up", lambda screen: screen.move(0, _LEAP)),
        Action("shift+down", "Leap down", lambda screen: screen.move(0, -_LEAP)),
        Action(
            "enter", "Add this cell as a run", SettingsMap.accept, Hint("enter", "add run", rank=1), screen=SettingsMap
        ),
        Action("enter", "Start from here", BasinMap.accept, Hint("enter", "start here", rank=1), screen=BasinMap),
        Action("z", "Zoom in on the cursor", partial(MapScreen.zoom, factor=0.4), Hint("zZ", "zoom", rank=2)),
        Action("Z", "Zoom out", partial(MapScreen.zoom, factor=2.5)),
        Action(
            "x", "Choose the setting across", partial(SettingsMap.choose_axis, is_y=False), Hint("xy", "axes", rank=3),
            screen=SettingsMap,
        ),
        Action("y", "Choose the setting up, or none", partial(SettingsMap.choose_axis, is_y=True), screen=SettingsMap),
        Action(
            "l", "Show steps or loss", SettingsMap.next_measure, Hint("l", "steps/loss", rank=5), screen=SettingsMap
        ),
        Action("escape", "Cancel, and go back to the player", MapScreen.leave, Hint("esc", "back", rank=4)),
    ),
    *_group(
        "Lessons", Picker,
        Action("down", "Next lesson", partial(Picker.move, by=1), Hint("↑↓", "choose", rank=0)),
        Action("up", "Previous lesson", partial(Picker.move, by=-1)),
        Action("end pagedown", "Last entry", lambda picker: picker.list.action_last()),
        Action("home pageup", "First lesson", lambda picker: picker.list.action_first()),
        Action("enter space", "Open it", Picker.open, Hint("enter", "open", rank=1)),
        Action("/", "Search (or just type)", Picker.begin_search, Hint("/", "search", rank=2)),
        Action("escape", "Clear the search", Picker.end_search),
    ),
    *_group(
        "Everywhere", Stage,
        Action("?", "Help", show_help, Hint("?", "help", rank=0, is_pinned=True)),
        Action("ctrl+p", "Command palette", show_palette),
        Action("ctrl+t t", "Dark or light theme", looking.switch_theme),
        Action("q", "Quit", leaving.quit_app, Hint("q", "quit", rank=1, is_pinned=True)),
    ),
]  # fmt: skip
