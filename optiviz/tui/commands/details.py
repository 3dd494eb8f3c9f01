"""Everything that is known of the focused run, as a page."""

from optiviz.analysis.verdicts.wording import sentence
from optiviz.player.session import Session
from optiviz.player.view import Arrows
from optiviz.record.outcome import spoken
from optiviz.scenario.runs import settings_text
from optiviz.tui.commands.layers import open_row
from optiviz.tui.screens.player import Player
from optiviz.tui.widgets.dialogs import Reader


def _ending(session: Session) -> list[str]:
    outcome = session.focused.outcome
    if outcome is None:
        return []
    whose = "first seed: " if session.seed_count > 1 else ""
    verdict = session.reports.advised_verdict(session.focus)
    reason = sentence(verdict) if verdict else outcome.message
    status = whose + spoken(outcome.status)
    return [f"{status}: {reason}" if reason else status, outcome.traceback]


def show_details(player: Player) -> None:
    session = player.session
    if session.view.arrows is Arrows.LAYERS:
        open_row(player)
        return
    if session.view.arrows is not Arrows.CURSOR:  # enter ends that mode
        session.view.arrows = Arrows.CURSOR
        return
    source = session.source
    index = session.focus
    run = session.runs[index]
    comparisons = session.reports.comparisons(index)
    findings = [] if source.verdict(index) else source.findings(index)  # a verdict tells them
    paragraphs = [
        *(source.description(index) or [settings_text(run.settings)]),
        session.reports.broken_seeds(index),
        *_ending(session),
        *(f"{finding.message}; {finding.advice}" for finding in findings),
        "\n".join(f"{source.unit} {mark.step}: {mark.text}" for mark in run.history.marks),
        "; ".join(source.facts(index)),
        "\n".join(f"against {session.runs[0].name}: {comparison.text()}" for comparison in comparisons),
        "\n".join(f"{source.unit} {note.at}: {note.text}" for note in source.notes),
    ]
    player.app.push_screen(Reader(run.name, "\n\n".join(filter(None, paragraphs))))
