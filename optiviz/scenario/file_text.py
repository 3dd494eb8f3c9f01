"""The text that a scenario was read from, which it carries through edits so that saving can keep it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from optiviz.scenario.raw import Raw, origins_in


@dataclass(frozen=True)
class FileText:
    text: str = ""
    content: bytes = b""  # as it was on disk, with its encoding and line endings
    is_lesson: bool = False
    run_origins: tuple[int | None, ...] = ()  # which run of the text each run now is; None for a new one
    deleted_runs: frozenset[int] = frozenset()  # taken out on purpose, and not just displaced by other runs

    def after_edit(self, runs_before: Sequence[Raw], runs_after: Sequence[Raw]) -> "FileText":
        """Runs that the edit left, or changed in place, are the same objects in both."""
        matches = origins_in(runs_before, runs_after)
        origins = tuple(None if match is None else self.run_origins[match] for match in matches)
        deleted = self.deleted_runs
        some_run_stayed = any(before is after for before in runs_before for after in runs_after)
        if some_run_stayed:
            deleted |= {origin for origin in self.run_origins if origin is not None and origin not in origins}
        return replace(self, run_origins=origins, deleted_runs=deleted)

    def as_bytes(self, text: str) -> bytes:
        """The file as it was if nothing has changed. Otherwise UTF-8, with Windows line endings if it had them."""
        if self.content and text == self.text:
            return self.content
        if b"\r" in self.content:
            text = text.replace("\n", "\r\n")
        return text.encode()
