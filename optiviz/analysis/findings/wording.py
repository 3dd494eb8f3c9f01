"""Findings as JSON, and as text."""

from collections.abc import Mapping, Sequence
from typing import Any

from optiviz.record.finding import Finding

Told = Mapping[str, Any]  # a finding as JSON has it


def as_json(finding: Finding) -> dict[str, Any]:
    told = {
        "kind": str(finding.kind),
        "step": finding.step,
        "where": finding.where or None,
        "message": finding.message,
        "advice": finding.advice,
        "cause": str(finding.cause) if finding.cause else None,
    }
    return told if finding.epoch is None else told | {"epoch": finding.epoch}


def story(findings: Sequence[Told]) -> list[str]:
    """As clauses: the first cause, then its consequences, and what to try."""
    first, *others = findings
    consequences = [each["message"].partition(": ")[2] for each in others if each["cause"] == first["kind"]]
    other_causes = [each["message"] for each in others if not each["cause"]]
    return [first["message"], *consequences, first["advice"], *other_causes]
