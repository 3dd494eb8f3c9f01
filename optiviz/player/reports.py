"""What there is to say of each run, for as long as its source stays as it is."""

from functools import cached_property

from optiviz.analysis.seeds import Comparison, breakages, breakages_text, comparisons, seeds_in, seeds_worse
from optiviz.record.source import Source
from optiviz.record.verdict import Verdict
from optiviz.slots import Slots


class Reports:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._seeds = [run.seeds for run in source.runs]
        self._remembered = Slots()

    @cached_property
    def seeds_in(self) -> int:
        return seeds_in(self._seeds)

    def end(self, index: int) -> int | None:
        """The last step of the seed that went furthest; None while none has ended."""
        ends = (seed.last for seed in self._seeds[index] if seed.outcome)
        return self._remembered.get(("end", index), None, lambda: max(ends, default=None))

    def comparisons(self, index: int) -> list[Comparison]:
        return self._remembered.get(("comparisons", index), None, lambda: comparisons(self._seeds, index))

    def broken_seeds(self, index: int) -> str:
        seeds = self._seeds[index]

        def count() -> str:
            counts = breakages(seeds)
            if worse := seeds_worse(seeds):
                counts["got worse"] = worse
            return breakages_text(counts, len(seeds))

        return self._remembered.get(("broken", index), None, count)

    def advised_verdict(self, index: int) -> Verdict | None:
        """Advice takes more runs, so it may come some frames later."""
        verdict = self._source.verdict(index)
        advice = self._source.advice(index)
        return verdict.with_values(advice=advice.value) if verdict and advice else verdict
