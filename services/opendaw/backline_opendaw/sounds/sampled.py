"""The General MIDI bank's instruments and kits, as named sounds."""

from backline_music.midi.general_midi import FAMILIES, KIT_NAMES, PROGRAM_NAMES
from backline_opendaw.sounds.instruments import Sound
from backline_opendaw.sounds.kits import Kit

# A name that one of the synthesizer's sounds has, such as piano or flute, is not repeated here.
_ALIASES = {
    "grand piano": ("acoustic piano", "acoustic grand piano", "concert grand"),
    "bright piano": ("bright acoustic piano", "upright piano"),
    "tine piano": ("rhodes", "electric piano 1"),
    "fm piano": ("electric piano 2",),
    "vibraphone": ("vibes",),
    "drawbar organ": ("hammond",),
    "church organ": ("pipe organ",),
    "nylon guitar": ("classical guitar", "spanish guitar"),
    "acoustic guitar": ("steel guitar", "steel string guitar"),
    "electric guitar": ("clean electric guitar",),
    "overdriven guitar": ("overdrive guitar",),
    "fingered bass": ("electric bass", "bass guitar", "finger bass"),
    "cello": ("violoncello",),
    "pizzicato strings": ("pizzicato",),
    "harp": ("orchestral harp",),
    "string ensemble": ("string ensemble 1", "string section", "orchestral strings"),
    "slow strings": ("string ensemble 2",),
    "choir": ("choir aahs",),
    "french horn": ("horn",),
    "alto sax": ("sax", "saxophone", "alto saxophone"),
    "tenor sax": ("tenor saxophone",),
    "soprano sax": ("soprano saxophone",),
    "baritone sax": ("baritone saxophone",),
    "english horn": ("cor anglais",),
    "concert flute": ("gm flute",),
    "taiko": ("taiko drum",),
}

SAMPLED_SOUNDS = {
    name: Sound(
        name,
        FAMILIES[program // 8],
        f"Recorded: General MIDI program {program}",
        aliases=(*_ALIASES.get(name, ()), f"program {program}"),
        instrument="Sampled",
        program=program,
    )
    for program, name in enumerate(PROGRAM_NAMES)
}
# Their pads are made from the bank when a track takes one.
SAMPLED_KITS = {
    name: Kit(name, f"Recorded: General MIDI kit {program}", (), program)
    for program, name in KIT_NAMES.items()
}
