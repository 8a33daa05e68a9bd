"""Gathers the findings of one render, and judges a trial of their fixes against it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from backline_opendaw.project.song import Song
from backline_opendaw.review import balance, faults, first_mix, masking
from backline_opendaw.review.fixes import Finding
from backline_opendaw.review.mixdown import Brief, Mixdown
from backline_opendaw.review.stems import Stem

Key = tuple[str, str]
BETTER_BY = 0.1


@dataclass(frozen=True, eq=False)
class Review:
    mixdown: Mixdown
    maskings: list[masking.Masking]
    measured: Mapping[Key, Finding]  # due or not

    @property
    def findings(self) -> list[Finding]:
        """The worst first."""
        return sorted((x for x in self.measured.values() if x.due), key=lambda each: -each.off)

    @property
    def score(self) -> float:
        """Lower is better."""
        return sum(each.off for each in self.findings)

    def next_fixes(self, refused: Set[Key]) -> list[Finding]:
        """Those of the earliest stage that has any."""
        open_ones = [each for each in self.findings if each.fix and each.key not in refused]
        stage = min((each.stage for each in open_ones), default=None)
        return [each for each in open_ones if each.stage is stage]

    def off(self, finding: Finding) -> float:
        now = self.measured.get(finding.key)
        return now.off if now else 0.0

    def improves(self, finding: Finding) -> bool:
        return self.off(finding) < finding.off - BETTER_BY


def review(song: Song, stems: Mapping[str, tuple[Stem, float | None]], brief: Brief) -> Review:
    mixdown = Mixdown(song, stems, brief)
    if not mixdown.sources or mixdown.mix.lufs() is None:
        return Review(mixdown, [], {})
    maskings = masking.maskings(mixdown)
    found = [
        *balance.findings(mixdown),
        *faults.findings(mixdown),
        *masking.findings(mixdown, maskings),
        *(first_mix.findings(mixdown) if brief.first_mix else ()),
    ]
    return Review(mixdown, masking.listed(maskings), {each.key: each for each in reversed(found)})
