"""Chords in rhythm, held pads and arpeggios."""

from itertools import groupby

from backline_music.generators.passage import VELOCITIES, Passage
from backline_music.generators.steps import STEP, Hit, checked_rhythm, hits
from backline_music.notation import QUARTER, ChordSlot, Note
from backline_music.notation.voicing import Voicing
from backline_music.styles import Player
from backline_music.voicings import voiced

ORDERS = ("up", "down", "updown", "alberti", "pedal", "random")
MARKS = "xXolu"
# Several notes sound at once, so chords are played softer than a line.
_CHORD_LEVEL = 0.86


def chords(passage: Passage) -> list[Note]:
    player = passage.style.players["chords"]
    hands = _hands(passage, player)
    notes = []
    for hit, slot in passage.over_every_chord(_rhythm(passage, player, "chords")):
        hand = hands[slot]
        pitches = {"l": hand[:1], "u": hand[1:] or hand}.get(hit.mark, hand)
        length = hit.length - round(min(hit.length, QUARTER) * (1 - player.gate))
        velocity = round(VELOCITIES.get(hit.mark, 90) * _CHORD_LEVEL)
        # A strumming hand comes down on the beat and up between beats.
        delay = min(player.strum, length // (2 * len(pitches))) if _is_loose(passage) else 0
        for index, pitch in enumerate(pitches[::-1] if hit.start % QUARTER else pitches):
            sings = 6 * (pitch == hand[-1])
            notes.append(
                Note(hit.start + index * delay, length - index * delay, pitch, velocity + sings)
            )
    return notes


def pad(passage: Passage) -> list[Note]:
    """A note that two chords share is held through both."""
    notes: list[Note] = []
    sounding: dict[int, int] = {}
    for slot, hand in _hands(passage, passage.style.players["pad"]).items():
        for pitch in hand:
            held = notes[sounding[pitch]] if pitch in sounding else None
            if held and held.end == slot.start and held.length < 8 * QUARTER:
                notes[sounding[pitch]] = Note(held.start, held.length + slot.length, pitch, 76)
            else:
                sounding[pitch] = len(notes)
                notes.append(Note(slot.start, slot.length, pitch, 76))
    return notes


def arp(passage: Passage) -> list[Note]:
    player, random = passage.style.players["arp"], passage.random("arp")
    hands = _hands(passage, player)
    order = passage.settings.text("order", player.order)
    notes = []
    played = passage.over_chords(_rhythm(passage, player, "arp"))
    for slot, group in groupby(played, key=lambda each: each[1]):
        hand, octaves = hands[slot], passage.settings.whole("octaves", 1)
        ladder = sorted({pitch + 12 * octave for pitch in hand for octave in range(octaves)})
        ladder += [ladder[0] + 12 * octaves] if len(hand) < 4 else []
        figure = {
            "up": ladder,
            "down": ladder[::-1],
            "updown": ladder + ladder[-2:0:-1],
            "alberti": [ladder[0], ladder[-1], ladder[len(ladder) // 2], ladder[-1]],
            "pedal": [pitch for upper in ladder[1:] for pitch in (ladder[0], upper)],
            "random": random.sample(ladder, len(ladder)),
        }[order]
        for index, (hit, _) in enumerate(group):
            velocity = VELOCITIES.get(hit.mark, 90) - 12 * bool(hit.start % QUARTER)
            length = max(STEP // 4, round(hit.length * player.gate))
            notes.append(Note(hit.start, length, figure[index % len(figure)], velocity))
    return notes


def _is_loose(passage: Passage) -> bool:
    return passage.settings.number("humanize", passage.style.humanize) > 0


def _hands(passage: Passage, player: Player) -> dict[ChordSlot, Voicing]:
    slots = passage.harmony.slots
    voicing = passage.settings.text("voicing", player.voicing)
    hands = voiced([slot.chord for slot in slots], voicing, player.register, passage.harmony.key)
    return dict(zip(slots, hands, strict=True))


def _rhythm(passage: Passage, player: Player, purpose: str) -> list[Hit]:
    if "rhythm" in passage.settings:
        return hits(checked_rhythm(passage.settings.text("rhythm"), MARKS), passage.bars)
    if passage.section.name == "end":
        return [Hit(passage.span.start, passage.span.length, "x")]
    if passage.is_quiet and purpose == "chords":
        return hits(player.quiet, passage.bars)
    return hits(passage.pick(player.patterns, purpose), passage.bars)
