"""Showing the evidence for a finding."""

from typing import NamedTuple

from optiviz.player.session import Session
from optiviz.record.figures import panel_for
from optiviz.record.finding import Fault, Finding
from optiviz.record.layer_table import Measure
from optiviz.tui.panels.registry import panels_for
from optiviz.tui.screens.player import Player


class _Evidence(NamedTuple):
    panels: tuple[str, ...]  # the first that the source has is shown
    measures: tuple[Measure, ...] = ()  # likewise, for the map of layers


_MAP = ("layers",)
_OF_THE_LOSS = _Evidence(("batch-loss", "loss"))
_EVIDENCE = {
    Fault.STALE_GRADIENTS: _Evidence(("gradient",)),
    Fault.NOT_IN_OPTIMIZER: _Evidence(_MAP, (Measure.UPDATE,)),
    Fault.NO_GRADIENT: _Evidence(_MAP, (Measure.UPDATE,)),
    Fault.NOT_FINITE: _OF_THE_LOSS,
    Fault.RATE_TOO_HIGH: _OF_THE_LOSS,
    Fault.RATE_TOO_LOW: _Evidence(_MAP, (Measure.RATIO,)),
    Fault.SCHEDULE_COLLAPSED: _Evidence(("rate",)),
    Fault.DEAD_UNITS: _Evidence(_MAP, (Measure.DEAD, Measure.GRADIENT)),
    Fault.VANISHING_GRADIENTS: _Evidence(_MAP, (Measure.GRADIENT,)),
    Fault.LOSS_SPIKE: _OF_THE_LOSS,
    Fault.EPS_DOMINATES: _Evidence((panel_for("eps_share"), *_MAP), (Measure.RATIO,)),
    Fault.DECAY_DOMINATES: _Evidence(_MAP, (Measure.WEIGHT,)),
    Fault.UPDATES_ROUNDED_AWAY: _Evidence((panel_for("unmoved_share"),)),
}
_OTHERWISE = _Evidence(("loss",))


def _lay_out(session: Session, finding: Finding) -> None:
    view = session.view
    evidence = _EVIDENCE.get(finding.kind, _OTHERWISE)
    offered = panels_for(session.source)
    panel = next((name for name in evidence.panels if name in offered), "loss")
    if panel in _MAP:
        measures = session.layer_tables(session.focus).measures
        view.layers.measure = next((each for each in evidence.measures if each in measures), view.layers.measure)
        view.layers.is_relative = False
        view.layers.opened = []
        view.layers.filter = ""
    view.panels = list(dict.fromkeys([panel, "findings", *view.panels]))
    view.selected = 0
    view.is_maximised = False
    view.is_split = False


def _next_finding(session: Session) -> Finding:
    """The one that `n` has stopped at; otherwise each in turn."""
    findings = session.source.findings(session.focus)
    kinds = [finding.kind for finding in findings]
    shown = session.view.finding if "findings" in session.view.panels else None
    here = next((finding for finding in findings if finding.at == session.cursor and finding.kind != shown), None)
    return here or findings[(kinds.index(shown) + 1) % len(kinds) if shown in kinds else 0]


def show_evidence(player: Player) -> None:
    session = player.session
    source = session.source
    if source.reveal_answer():
        return
    with_findings = [index for index in (session.focus, *session.visible) if source.findings(index)]
    if not with_findings:
        player.say("no findings so far" if source.is_live or source.is_busy else "no findings")
        return
    session.focus = with_findings[0]
    finding = _next_finding(session)
    session.view.finding = finding.kind
    _lay_out(session, finding)
    if session.cursor <= finding.at:  # curves are drawn only as far as the cursor
        session.go_to_the_end()
