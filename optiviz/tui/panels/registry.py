"""Every panel, by the name that scenario files use for it."""

from optiviz.charts.palette import Palette
from optiviz.player.session import Session
from optiviz.record.figures import figure_in, others_among, panel_for
from optiviz.record.source import Capability, Source
from optiviz.tui.panels import bars, curves, surveys, training
from optiviz.tui.panels.console import ConsolePanel
from optiviz.tui.panels.findings import FindingsPanel
from optiviz.tui.panels.histogram import HistogramPanel
from optiviz.tui.panels.inspector import InspectorPanel
from optiviz.tui.panels.landscape import LandscapePanel
from optiviz.tui.panels.layer_map import LayerMapPanel
from optiviz.tui.panels.logged_step import LoggedStepPanel
from optiviz.tui.panels.module_norms import ModuleNormsPanel
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.paths import PathsPanel
from optiviz.tui.panels.predictions import PredictionsPanel
from optiviz.tui.panels.range_test import RangeTestPanel
from optiviz.tui.panels.script import ScriptPanel

PANELS: dict[str, type[Panel]] = {
    "paths": PathsPanel,
    "loss": curves.LossPanel,
    "norms": bars.NormsPanel,
    "predictions": PredictionsPanel,
    "inspector": InspectorPanel,
    "accuracy": curves.AccuracyPanel,
    "rate": training.RatePanel,
    "gradient": training.GradientPanel,
    "norm-curve": curves.NormCurvePanel,
    "histogram": HistogramPanel,
    "layer-gradients": bars.LayerGradientsPanel,
    "update-ratio": bars.UpdateRatioPanel,
    "pulls": bars.PullsPanel,
    "landscape": LandscapePanel,
    "sharpness": surveys.SharpnessPanel,
    "difference": surveys.DifferencePanel,
    "batch-loss": training.BatchLossPanel,
    "layers": LayerMapPanel,
    "step-time": training.StepTimePanel,
    "console": ConsolePanel,
    "findings": FindingsPanel,
    "script": ScriptPanel,
}
_FOR_REAL_TRAINING: dict[str, type[Panel]] = {
    "inspector": LoggedStepPanel,
    "norms": ModuleNormsPanel,
    "range-test": RangeTestPanel,
}


def _kinds(source: Source) -> dict[str, type[Panel]]:
    return PANELS | _FOR_REAL_TRAINING if Capability.LOGGED in source.capabilities else PANELS


def panels_for(source: Source) -> dict[str, str]:
    """What each shows, by name. A logged figure with no panel of its own gets one."""
    panels = {name: panel.about for name, panel in _kinds(source).items() if panel.suits(source)}
    if Capability.LOGGED in source.capabilities:
        figures = others_among(name for run in source.runs for name in run.history.names)
        panels |= dict.fromkeys(map(panel_for, figures), "as it was logged")
    return panels


def new_panel(name: str, session: Session, palette: Palette) -> Panel:
    figure = figure_in(name)
    if figure is not None:
        return training.FigurePanel(session, palette, figure)
    return _kinds(session.source)[name](session, palette)
