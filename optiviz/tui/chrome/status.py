"""Whether to show how a run ended, and in which colour."""

from optiviz.charts.palette import Palette
from optiviz.player.session import Session
from optiviz.record.outcome import CONVERGED, Outcome
from optiviz.record.verdict import STUCK, Verdict


def ending_in_sight(session: Session, index: int) -> Outcome | None:
    """None while the cursor is before the run's end."""
    return session.histories[index].outcome if session.shows_the_end_of(index) else None


def status_colour(outcome: Outcome, verdict: Verdict | None, palette: Palette) -> int:
    if outcome.is_broken:
        return palette.bad
    if verdict and (verdict.kind in STUCK or "findings" in verdict.values):
        return palette.warning
    return palette.good if outcome.code == CONVERGED else palette.text
