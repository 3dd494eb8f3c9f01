"""Every panel, by the name that scenario files use for it."""

from optiviz.record.source import Source
from optiviz.tui.panels import bars, curves, surveys
from optiviz.tui.panels.histogram import HistogramPanel
from optiviz.tui.panels.inspector import InspectorPanel
from optiviz.tui.panels.landscape import LandscapePanel
from optiviz.tui.panels.panel import Panel
from optiviz.tui.panels.paths import PathsPanel
from optiviz.tui.panels.predictions import PredictionsPanel

PANELS: dict[str, type[Panel]] = {
    "paths": PathsPanel,
    "loss": curves.LossPanel,
    "norms": bars.NormsPanel,
    "predictions": PredictionsPanel,
    "inspector": InspectorPanel,
    "accuracy": curves.AccuracyPanel,
    "rate": curves.RatePanel,
    "gradient": curves.GradientPanel,
    "norm-curve": curves.NormCurvePanel,
    "histogram": HistogramPanel,
    "layer-gradients": bars.LayerGradientsPanel,
    "update-ratio": bars.UpdateRatioPanel,
    "pulls": bars.PullsPanel,
    "landscape": LandscapePanel,
    "sharpness": surveys.SharpnessPanel,
    "difference": surveys.DifferencePanel,
}


def panels_for(source: Source) -> list[str]:
    return [name for name, panel in PANELS.items() if panel.suits(source)]
