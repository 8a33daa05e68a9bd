"""Named sounds: settings for the engine's own synthesizer, so they need no download.

Levels are set so that a usual part of each family at velocity 100 (a bass line, four-note chords,
a melody) sits in the mix beside a kit with every fader at 0 dB.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

Params = Mapping[str, float | str | bool]


@dataclass(frozen=True)
class Effect:
    type: str
    params: Params


@dataclass(frozen=True)
class Sound:
    name: str
    family: str
    description: str
    params: Params = field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    aliases: tuple[str, ...] = ()
    instrument: str = "Vaporisateur"
    # In General MIDI, for a recorded sound.
    program: int | None = None


def _oscillator(number: int, wave: str, db: float, octave: int = 0, cents: float = 0) -> Params:
    """The engine's triangle starts off-centre and thumps, and its sine cancels its saw."""
    values: Params = {"waveform": wave, "volume": db, "octave": octave, "tune": cents}
    return {f"oscillator{number}.{name}": value for name, value in values.items()}


def _envelope(attack: float, decay: float, sustain: float, release: float) -> Params:
    return {"attack": attack, "decay": decay, "sustain": sustain, "release": release}


def _low_pass(hz: float, octaves: float = 0, resonance: float = 0.7, slope: int = 12) -> Params:
    """The envelope opens the filter by `octaves`, out of the ten that its whole range spans."""
    return {
        "cutoff": hz,
        "filterEnvelope": octaves / 10,
        "resonance": resonance,
        "filterOrder": str(slope),
    }


def _unison(cents: float, width: float) -> Params:
    return {"unisonCount": "3", "unisonDetune": cents, "unisonStereo": width}


def _vibrato(hz: float, cents: float) -> Params:
    return {"lfo.rate": hz, "lfo.targetTune": cents / 1200}


def _reverb(decay: float, wet_db: float) -> Effect:
    return Effect("DattorroReverb", {"decay": decay, "wet": wet_db, "damping": 0.4, "preDelay": 15})


def _echo(wet_db: float) -> Effect:
    return Effect("Delay", {"feedback": 0.3, "filter": -0.3, "wet": wet_db})


def _sound(
    name: str,
    family: str,
    description: str,
    *parts: Params | Effect,
    aliases: tuple[str, ...] = (),
) -> tuple[str, Sound]:
    settings = (part for part in parts if not isinstance(part, Effect))
    params = {key: value for setting in settings for key, value in setting.items()}
    effects = tuple(part for part in parts if isinstance(part, Effect))
    return name, Sound(name, family, description, params, effects, aliases)


SOUNDS = dict(
    (
        _sound(
            "round bass",
            "bass",
            "Warm and full, like a fingered electric bass",
            _oscillator(1, "Sawtooth", -15),
            _envelope(0.004, 0.35, 0.6, 0.06),
            _low_pass(220, octaves=2.2, slope=24),
            aliases=("bass",),
        ),
        _sound(
            "sub bass",
            "bass",
            "Deep and nearly pure, with a trace of the octave for small speakers",
            _oscillator(1, "Sine", -19),
            _oscillator(2, "Sine", -33, octave=1),
            _envelope(0.005, 0.6, 0.8, 0.1),
            _low_pass(900),
            aliases=("sub", "808 bass"),
        ),
        _sound(
            "pluck bass",
            "bass",
            "Short and bright, for driving eighths and sixteenths",
            _oscillator(1, "Sawtooth", -12.5),
            _envelope(0.002, 0.18, 0.4, 0.05),
            _low_pass(160, octaves=4, resonance=1, slope=24),
            aliases=("synth bass",),
        ),
        _sound(
            "acid bass",
            "bass",
            "A resonant, overdriven saw that squelches on every note",
            _oscillator(1, "Sawtooth", -12),
            _envelope(0.002, 0.22, 0.35, 0.04),
            _low_pass(200, octaves=4, resonance=5),
            Effect("Waveshaper", {"inputGain": 14, "outputGain": -18, "mix": 1}),
        ),
        _sound(
            "upright bass",
            "bass",
            "Dark and woody, dying away like a plucked double bass",
            _oscillator(1, "Sawtooth", -12),
            _envelope(0.006, 0.55, 0.25, 0.09),
            _low_pass(190, octaves=1.7, slope=24),
            aliases=("double bass",),
        ),
        _sound(
            "reese bass",
            "bass",
            "Two saws that beat slowly against each other, for long notes",
            _oscillator(1, "Sawtooth", -17, cents=-7),
            _oscillator(2, "Sawtooth", -25, cents=12),
            _envelope(0.01, 0.4, 0.9, 0.08),
            _low_pass(420, octaves=0.8, slope=24),
        ),
        _sound(
            "clean guitar",
            "keys",
            "A dry, picked string, for strums and off-beat chops",
            _oscillator(1, "Sawtooth", -25),
            _envelope(0.002, 0.9, 0.15, 0.07),
            _low_pass(800, octaves=2.4),
            _reverb(0.4, -18),
            aliases=("guitar",),
        ),
        _sound(
            "driven guitar",
            "keys",
            "Overdriven and thick, for power chords",
            _oscillator(1, "Sawtooth", -14),
            _envelope(0.003, 0.8, 0.5, 0.04),
            _low_pass(900, octaves=1.5),
            _unison(7, 0.9),
            Effect("Waveshaper", {"inputGain": 20, "outputGain": -24, "mix": 1}),
            _reverb(0.3, -21),
        ),
        _sound(
            "supersaw",
            "keys",
            "Wide, bright detuned saws, for stabs and gated chords",
            _oscillator(1, "Sawtooth", -27),
            _envelope(0.004, 0.3, 0.6, 0.1),
            _low_pass(2400, octaves=1.6),
            _unison(18, 1),
            _reverb(0.6, -14),
        ),
        _sound(
            "electric piano",
            "keys",
            "Mellow tines that fade, drifting gently from side to side",
            _oscillator(1, "Sine", -28),
            _oscillator(2, "Sawtooth", -38, cents=3),
            _envelope(0.003, 1.3, 0.25, 0.22),
            _low_pass(700, octaves=2.6),
            Effect("Tidal", {"rate": "1/4", "depth": 0.2, "slope": 0, "channelOffset": 180}),
            _reverb(0.45, -17),
            aliases=("keys", "piano", "chords"),
        ),
        _sound(
            "organ",
            "keys",
            "Even and hollow, with a slow vibrato",
            _oscillator(1, "Square", -36),
            _oscillator(2, "Sine", -34, octave=1),
            _envelope(0.006, 0.05, 0.85, 0.04),
            _low_pass(2200),
            _vibrato(6.2, 6),
            _reverb(0.35, -19),
        ),
        _sound(
            "clav",
            "keys",
            "Dry, nasal and percussive, for funk",
            _oscillator(1, "Square", -28),
            _oscillator(2, "Sawtooth", -30, octave=1),
            _envelope(0.001, 0.25, 0.2, 0.03),
            _low_pass(1300, octaves=2.3, resonance=2.2),
        ),
        _sound(
            "bells",
            "keys",
            "Struck and ringing, like a vibraphone",
            _oscillator(1, "Sine", -31),
            _oscillator(2, "Sine", -40, octave=2, cents=4),
            _envelope(0.001, 1.6, 0, 0.9),
            _low_pass(1500, octaves=3),
            _reverb(0.65, -13),
        ),
        _sound(
            "pluck",
            "keys",
            "A picked string with an echo, for arpeggios and guitar parts",
            _oscillator(1, "Sawtooth", -24.5),
            _envelope(0.002, 0.5, 0.08, 0.2),
            _low_pass(450, octaves=3.6),
            _echo(-18),
            _reverb(0.45, -18),
        ),
        _sound(
            "warm pad",
            "pad",
            "Soft, wide saws that swell in",
            _oscillator(1, "Sawtooth", -28),
            _envelope(0.35, 1, 0.85, 0.8),
            _low_pass(600, octaves=1.3),
            _unison(14, 0.8),
            _reverb(0.7, -11),
            aliases=("pad",),
        ),
        _sound(
            "strings",
            "pad",
            "A bright string ensemble",
            _oscillator(1, "Sawtooth", -29),
            _envelope(0.12, 0.5, 0.9, 0.4),
            _low_pass(2200, octaves=0.8),
            _unison(11, 0.9),
            _vibrato(5.2, 5),
            _reverb(0.62, -12),
        ),
        _sound(
            "glass pad",
            "pad",
            "Airy and shimmering",
            _oscillator(1, "Sine", -31),
            _oscillator(2, "Sine", -37, octave=2, cents=6),
            _envelope(0.25, 1.5, 0.75, 1.1),
            _low_pass(6000),
            _unison(8, 1),
            _reverb(0.8, -9),
        ),
        _sound(
            "saw lead",
            "lead",
            "Two detuned saws that cut through, with an echo",
            _oscillator(1, "Sawtooth", -23, cents=-5),
            _oscillator(2, "Sawtooth", -29, cents=7),
            _envelope(0.005, 0.3, 0.7, 0.12),
            _low_pass(2000, octaves=1.6, resonance=1.1),
            _echo(-16),
            _reverb(0.5, -18),
            aliases=("lead",),
        ),
        _sound(
            "square lead",
            "lead",
            "Hollow and reedy",
            _oscillator(1, "Square", -25),
            _envelope(0.006, 0.25, 0.75, 0.1),
            _low_pass(1900, octaves=1.2),
            _vibrato(5.5, 8),
            _reverb(0.5, -18),
        ),
        _sound(
            "flute",
            "lead",
            "Soft and pure, with vibrato",
            _oscillator(1, "Sine", -23),
            _oscillator(2, "Sine", -33, octave=1),
            _envelope(0.05, 0.2, 0.85, 0.12),
            _low_pass(2800),
            _vibrato(5, 11),
            _reverb(0.6, -13),
        ),
        _sound(
            "brass",
            "lead",
            "Synthesizer horns that open as they speak",
            _oscillator(1, "Sawtooth", -22, cents=-4),
            _oscillator(2, "Sawtooth", -29, cents=6),
            _envelope(0.04, 0.3, 0.7, 0.12),
            _low_pass(450, octaves=3.2, resonance=0.9),
            _reverb(0.5, -16),
        ),
        _sound(
            "sine",
            "lead",
            "A steady, dry sine wave, for test tones",
            _oscillator(1, "Sine", -23),
            _envelope(0.003, 0.01, 1, 0.02),
            _low_pass(20_000),
        ),
    )
)

# They have no pitch.
NOISES = {
    sound.name: sound
    for sound in (
        Sound(
            "noise riser",
            "effect",
            "Noise that swells while a note is held. Automate its cutoff to sweep it",
            {"attack": 3, "cutoff": 4000, "resonance": 1.6, "release": 0.15, "volume": -20},
            aliases=("riser", "sweep"),
            instrument="Noise",
        ),
        Sound(
            "impact",
            "effect",
            "A boom and a wash of noise, for the first beat of a drop",
            {"cutoff": 5000, "decay": 3.5, "sustain": 0, "release": 3.5, "boom": 0.6},
            instrument="Noise",
        ),
    )
}
