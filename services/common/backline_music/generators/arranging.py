"""From a request to the notes of each track, section by section."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from backline_music.generators.forms import MAX_BARS, SECTIONS, Section, fitted, parse_form
from backline_music.generators.kinds import GENERATORS, performed
from backline_music.generators.part_writing import LOWER_VOICES, four_parts
from backline_music.generators.passage import Passage
from backline_music.generators.progressions import progression
from backline_music.harmony import Harmony, looped_chart
from backline_music.notation import Key, MeterMap, Pattern, Span
from backline_music.options import Settings
from backline_music.styles import ROLES, Style
from backline_service.errors import LimitExceeded, NotFound

_FOUR_VOICES = (*LOWER_VOICES, "melody")
_ROLE_ALIASES = {"keys": "chords", "lead": "melody", "arpeggio": "arp", "pads": "pad"}


@dataclass(frozen=True)
class ArrangementSpec:
    """What to arrange, with nothing left open but the chords, which the style can supply."""

    kind: str
    style: Style
    key: Key
    start: int
    bars: int | None
    settings: Settings
    seed: int
    meter: MeterMap
    chords: str = ""
    # What the song already plays there.
    heard: Harmony | None = None
    kicks: Sequence[int] = ()


@dataclass(frozen=True)
class Arranged:
    """One section, and each role's notes in it."""

    passage: Passage
    parts: dict[str, Pattern]


def arrange(brief: ArrangementSpec) -> list[Arranged]:
    passages = list(_passages(brief))
    own_role = GENERATORS[brief.kind].role
    scores = four_parts(passages) if brief.style.four_part and not own_role else None
    arranged = []
    for index, passage in enumerate(passages):
        written, span = scores[index] if scores else {}, passage.span
        notes = {
            role: performed(brief.kind if own_role else role, passage, written.get(role))
            for role in passage.section.roles
        }
        parts = {role: Pattern(tuple(each), span.start, span.end) for role, each in notes.items()}
        arranged.append(Arranged(passage, parts))
    return arranged


def _passages(brief: ArrangementSpec) -> Iterator[Passage]:
    bar = brief.meter.bar_at(brief.start)
    for section in sections_of(brief):
        span = Span(brief.meter.bar_start(bar), brief.meter.bar_start(bar + section.bars))
        bar += section.bars
        yield Passage(
            brief.style,
            section,
            span,
            brief.meter,
            _harmony(brief, section, span),
            brief.seed,
            brief.settings,
            [kick for kick in brief.kicks if span.start <= kick < span.end],
        )


def sections_of(brief: ArrangementSpec) -> list[Section]:
    settings, allowed = brief.settings, roles_of(brief.kind, brief.settings, brief.style)
    if brief.kind != "song":
        usual = 1 if brief.kind == "fill" else 12 if brief.style.form == "twelve-bar" else 8
        section = SECTIONS[settings.text("section", "verse")]
        return [replace(section, roles=allowed, bars=brief.bars or usual)]
    form = parse_form(settings.text("form", brief.style.form))
    form = fitted(form, brief.bars) if brief.bars else form
    if sum(section.bars for section in form) > MAX_BARS:
        raise LimitExceeded(f"A form has at most {MAX_BARS} bars.")
    sections: list[Section] = []
    for section in form:
        # A verse that comes back gains a layer, so that the song keeps growing.
        returns = section.name == "verse" and any(each.name == "verse" for each in sections)
        roles = (*section.roles, "arp") if returns else section.roles
        if brief.style.four_part:
            roles = tuple(dict.fromkeys((*roles, *_FOUR_VOICES)))
        sections.append(replace(section, roles=tuple(each for each in roles if each in allowed)))
    return sections


def roles_of(kind: str, settings: Settings, style: Style | None = None) -> tuple[str, ...]:
    usual = {"band": "drums bass chords", "song": " ".join(ROLES)}
    if style and style.four_part:
        usual = dict.fromkeys(usual, " ".join(_FOUR_VOICES))
    text = GENERATORS[kind].role or settings.text("roles", usual[kind])
    names = [_ROLE_ALIASES.get(name, name) for name in re.findall(r"\w+", text.lower())]
    for name in [name for name in names if name != "and"] or [text]:
        if name not in ROLES:
            raise NotFound.among("role", name, ROLES)
    return tuple(role for role in ROLES if role in names)


def _harmony(brief: ArrangementSpec, section: Section, span: Span) -> Harmony:
    chart = brief.settings.text(("", "chorus", "bridge")[section.theme]) or brief.chords
    if not chart and brief.heard and (heard := brief.heard.within(span)).slots:
        return heard
    if not chart or section.name == "end":
        chart = progression(brief.style, brief.key, section, brief.seed)
    harmony = looped_chart(chart, brief.key, span, brief.meter)
    if brief.style.form == "twelve-bar" and section.name == "intro" and not brief.chords:
        # A blues is counted in by its last four bars.
        return looped_chart("|".join(chart.split("|")[-4:]), brief.key, span, brief.meter)
    return harmony
