"""Three synthesized drum kits, each with a pad for every General MIDI drum note."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from backline_audio.files import Samples
from backline_opendaw.sounds import drums_metal as metal
from backline_opendaw.sounds import drums_percussion as percussion
from backline_opendaw.sounds import drums_skins as skins
from backline_opendaw.sounds.drums_finish import finished, in_room
from backline_opendaw.sounds.drums_signal import RATE, Signal

Voice = Callable[[], Signal]


@dataclass(frozen=True)
class Pad:
    note: int
    name: str
    choke: bool  # the pads that have it cut each other off, as a closing hi-hat does
    level_db: float
    pan: float | None  # None leaves the pad mono and dry
    voice: Voice

    def synthesize(self) -> tuple[Samples, int]:
        """Samples shaped (frames, channels), the same on every call, and their rate."""
        voice = self.voice() if self.pan is None else in_room(self.voice(), self.pan)
        return finished(voice, self.level_db), RATE


@dataclass(frozen=True)
class Kit:
    name: str
    description: str
    pads: tuple[Pad, ...]
    # In General MIDI, for a recorded kit.
    program: int | None = None


HI_HATS = (42, 44, 46)
TOMS = (41, 43, 45, 47, 48, 50)

# Note: name, level in dB, and place from the drummer's seat.
LAYOUT: dict[int, tuple[str, float, float]] = {
    35: ("low kick", -20, 0),
    36: ("kick", -20, 0),
    37: ("rim", -29, 0),
    38: ("snare", -22.5, 0),
    39: ("clap", -24, 0),
    40: ("tight snare", -23, 0),
    41: ("low floor tom", -23.5, 0.5),
    42: ("closed hat", -33.5, -0.3),
    43: ("high floor tom", -23.5, 0.4),
    44: ("pedal hat", -35.5, -0.3),
    45: ("low tom", -23.5, 0.2),
    46: ("open hat", -30.5, -0.3),
    47: ("low mid tom", -24, 0),
    48: ("high mid tom", -24, -0.2),
    49: ("crash", -27, -0.4),
    50: ("high tom", -24, -0.35),
    51: ("ride", -31, 0.4),
    52: ("china", -27.5, 0.5),
    53: ("ride bell", -29, 0.4),
    54: ("tambourine", -31, 0.3),
    55: ("splash", -28.5, -0.2),
    56: ("cowbell", -28, 0.15),
    57: ("crash 2", -27, 0.4),
    58: ("vibraslap", -31, -0.4),
    59: ("ride 2", -31, 0.3),
    60: ("high bongo", -28, 0.4),
    61: ("low bongo", -28, 0.3),
    62: ("muted conga", -29, -0.3),
    63: ("high conga", -26.5, -0.3),
    64: ("low conga", -26.5, -0.4),
    65: ("high timbale", -26.5, 0.3),
    66: ("low timbale", -26.5, 0.2),
    67: ("high agogo", -30, -0.4),
    68: ("low agogo", -30, -0.4),
    69: ("cabasa", -34, -0.4),
    70: ("shaker", -34, 0.4),
    71: ("short whistle", -31, 0.3),
    72: ("long whistle", -31, 0.3),
    73: ("short guiro", -33, 0.4),
    74: ("long guiro", -33, 0.4),
    75: ("claves", -30, -0.2),
    76: ("high wood block", -29, 0.3),
    77: ("low wood block", -29, 0.3),
    78: ("muted cuica", -30, -0.3),
    79: ("open cuica", -29, -0.3),
    80: ("muted triangle", -36, -0.5),
    81: ("open triangle", -34, -0.5),
}

# What a kit plays where it has no voice of its own.
PERCUSSION: dict[int, Voice] = {
    52: partial(metal.crash, 1.5, 2700, 0.9),
    53: partial(metal.ride_bell, 730),
    54: partial(metal.tambourine, 7600),
    55: partial(metal.crash, 0.9, 6200, 0.6),
    56: partial(metal.bell, 490, 0.35),
    58: percussion.vibraslap,
    60: partial(skins.hand_drum, 480, 0.14),
    61: partial(skins.hand_drum, 350, 0.19),
    62: partial(skins.hand_drum, 320, 0.08),
    63: partial(skins.hand_drum, 294, 0.36),
    64: partial(skins.hand_drum, 208, 0.45),
    65: partial(skins.timbale, 370),
    66: partial(skins.timbale, 262),
    67: partial(metal.bell, 930, 0.4),
    68: partial(metal.bell, 698, 0.45),
    69: partial(percussion.shaker, 6500, 14000, 0.03, 0.13),
    70: partial(percussion.shaker, 4200, 10000, 0.016, 0.11),
    71: partial(percussion.whistle, 2500, 0.12),
    72: partial(percussion.whistle, 2150, 0.45),
    73: partial(percussion.guiro, 0.09, 110),
    74: partial(percussion.guiro, 0.36, 55),
    75: partial(percussion.wood, 2450, 0.12, 0.08),
    76: partial(percussion.wood, 1080, 0.09, 0.45),
    77: partial(percussion.wood, 760, 0.11, 0.45),
    78: partial(skins.cuica, 600, 820, 0.14),
    79: partial(skins.cuica, 430, 290, 0.3),
    80: partial(metal.triangle, 0.16),
    81: partial(metal.triangle, 1.6),
}


def _toms(voice: Callable[[float], Signal], *pitches: float) -> dict[int, Voice]:
    return {note: partial(voice, hz) for note, hz in zip(TOMS, pitches, strict=True)}


VOICES_808: dict[int, Voice] = {
    35: partial(skins.boom_kick, 43.7, 1.4),
    36: partial(skins.boom_kick, 49, 0.8),
    37: partial(percussion.rim, 455, 1670, 0.04, 0.1),
    38: partial(skins.analog_snare, 176, 0.24),
    39: partial(percussion.clap, 850, 1700, (0, 0.011, 0.022, 0.032), 0.4),
    40: partial(skins.analog_snare, 238, 0.17),
    42: partial(metal.analog_hat, 0.08),
    44: partial(metal.analog_hat, 0.12, 0.008),
    46: partial(metal.analog_hat, 0.65),
    49: partial(metal.analog_cymbal, 2.2, 3400),
    51: partial(metal.analog_cymbal, 1.3, 5200, 1.19),
    56: metal.analog_cowbell,
    57: partial(metal.analog_cymbal, 1.8, 3000, 0.87),
    59: partial(metal.analog_cymbal, 1.1, 4600, 1.41),
    62: partial(skins.analog_conga, 392, 0.12),
    63: partial(skins.analog_conga, 294, 0.25),
    64: partial(skins.analog_conga, 196, 0.42),
    70: partial(percussion.shaker, 6000, 13000, 0.02, 0.06),
    75: partial(percussion.wood, 2500, 0.07, 0),
    **_toms(skins.analog_tom, 80, 95, 116, 139, 165, 196),
}

VOICES_909: dict[int, Voice] = {
    35: partial(skins.punch_kick, 48, 0.55),
    36: partial(skins.punch_kick, 54, 0.36),
    37: partial(percussion.rim, 500, 1020, 0.06, 0.35),
    38: partial(skins.punch_snare, 185, 0.3),
    39: partial(percussion.clap, 950, 3200, (0, 0.009, 0.019, 0.027), 0.3),
    40: partial(skins.punch_snare, 225, 0.2),
    42: partial(metal.bright_hat, 0.11),
    44: partial(metal.bright_hat, 0.13, 0.01),
    46: partial(metal.bright_hat, 0.48),
    49: partial(metal.crash, 2.0, 5200, 1.0),
    51: partial(metal.ride, 2.0, 5400),
    56: partial(metal.bell, 587, 0.26),
    57: partial(metal.crash, 1.7, 4500, 1.0),
    59: partial(metal.ride, 1.7, 4800),
    **_toms(skins.punch_tom, 73, 87, 104, 123, 147, 175),
}

STUDIO_VOICES: dict[int, Voice] = {
    35: partial(skins.acoustic_kick, 52, 0.42),
    36: partial(skins.acoustic_kick, 60, 0.3),
    37: partial(percussion.rim, 560, 1880, 0.08, 0.7),
    38: partial(skins.acoustic_snare, 200, 0.36),
    39: partial(percussion.clap, 700, 2800, (0, 0.006, 0.017), 0.16),
    40: partial(skins.acoustic_snare, 250, 0.26),
    42: partial(metal.acoustic_hat, 0.14),
    44: partial(metal.acoustic_hat, 0.11, 0.007),
    46: partial(metal.acoustic_hat, 1.0),
    49: partial(metal.crash, 2.8, 4200, 0.6),
    51: partial(metal.ride, 3.0, 4300),
    57: partial(metal.crash, 2.5, 3600, 0.6),
    59: partial(metal.ride, 2.6, 3700),
    **_toms(skins.acoustic_tom, 69, 82, 98, 117, 139, 165),
}


def _kit(name: str, description: str, voices: dict[int, Voice], *, stereo: bool = False) -> Kit:
    voices = PERCUSSION | voices
    pads = (
        Pad(note, piece, note in HI_HATS, level_db, pan if stereo else None, voices[note])
        for note, (piece, level_db, pan) in LAYOUT.items()
    )
    return Kit(name, description, tuple(pads))


KITS: dict[str, Kit] = {
    kit.name: kit
    for kit in (
        _kit("808 kit", "Long, deep kick, thin snare and ticking hats: hip-hop, trap.", VOICES_808),
        _kit("909 kit", "Hard kick, noisy snare and bright hats: house, techno.", VOICES_909),
        _kit(
            "studio kit",
            "An acoustic-style kit in a small stereo room: rock, pop, funk, jazz.",
            STUDIO_VOICES,
            stereo=True,
        ),
    )
}
