"""General MIDI's programs, counted from 0, and the synthesized sound that is nearest to each."""

from bisect import bisect_right

_FAMILIES = {
    "piano": "grand piano, bright piano, electric grand, honky-tonk piano, tine piano, fm piano, "
    "harpsichord, clavinet",
    "mallets": "celesta, glockenspiel, music box, vibraphone, marimba, xylophone, tubular bells, "
    "dulcimer",
    "organ": "drawbar organ, percussive organ, rock organ, church organ, reed organ, accordion, "
    "harmonica, bandoneon",
    "guitar": "nylon guitar, acoustic guitar, jazz guitar, electric guitar, muted guitar, "
    "overdriven guitar, distortion guitar, guitar harmonics",
    "bass": "acoustic bass, fingered bass, picked bass, fretless bass, slap bass 1, slap bass 2, "
    "synth bass 1, synth bass 2",
    "strings": "violin, viola, cello, contrabass, tremolo strings, pizzicato strings, harp, "
    "timpani",
    "ensemble": "string ensemble, slow strings, synth strings 1, synth strings 2, choir, voice "
    "oohs, synth voice, orchestra hit",
    "brass": "trumpet, trombone, tuba, muted trumpet, french horn, brass section, synth brass 1, "
    "synth brass 2",
    "reed": "soprano sax, alto sax, tenor sax, baritone sax, oboe, english horn, bassoon, clarinet",
    "pipe": "piccolo, concert flute, recorder, pan flute, blown bottle, shakuhachi, whistle, "
    "ocarina",
    "lead": "square wave, saw wave, calliope, chiff lead, charang, voice lead, fifths lead, bass "
    "and lead",
    "pad": "new age pad, warm synth pad, polysynth, choir pad, bowed pad, metallic pad, halo pad,"
    " sweep pad",
    "atmosphere": "rain, soundtrack, crystal, atmosphere, brightness, goblins, echoes, sci-fi",
    "folk": "sitar, banjo, shamisen, koto, kalimba, bagpipe, fiddle, shanai",
    "percussion": "tinkle bell, agogo, steel drums, woodblock, taiko, melodic tom, synth drum, "
    "reverse cymbal",
    "effect": "fret noise, breath noise, seashore, bird tweet, telephone, helicopter, applause, "
    "gunshot",
}
FAMILIES = tuple(_FAMILIES)
PROGRAM_NAMES = tuple(name for names in _FAMILIES.values() for name in names.split(", "))
KIT_BANK = 128
KIT_NAMES = {
    0: "standard kit",
    8: "room kit",
    16: "power kit",
    24: "electronic kit",
    25: "analog kit",
    32: "jazz kit",
    40: "brush kit",
    48: "orchestra kit",
}

# Each entry holds until the next.
_PROGRAMS = (
    (0, "Piano", "electric piano"),
    (4, "Electric Piano", "electric piano"),
    (6, "Clavier", "clav"),
    (8, "Mallets", "bells"),
    (15, "Dulcimer", "pluck"),
    (16, "Organ", "organ"),
    (21, "Accordion", "organ"),
    (22, "Harmonica", "square lead"),
    (23, "Accordion", "organ"),
    (24, "Guitar", "pluck"),
    (29, "Driven Guitar", "driven guitar"),
    (31, "Guitar", "pluck"),
    (32, "Bass", "round bass"),
    (34, "Bass", "pluck bass"),
    (35, "Bass", "round bass"),
    (36, "Slap Bass", "pluck bass"),
    (38, "Synth Bass", "acid bass"),
    (39, "Synth Bass", "pluck bass"),
    (40, "Strings", "strings"),
    (45, "Pizzicato", "pluck"),
    (46, "Harp", "pluck"),
    (47, "Timpani", "round bass"),
    (48, "Strings", "strings"),
    (52, "Choir", "warm pad"),
    (55, "Orchestra Hit", "brass"),
    (56, "Brass", "brass"),
    (64, "Saxophone", "brass"),
    (68, "Reed", "square lead"),
    (72, "Flute", "flute"),
    (80, "Lead", "square lead"),
    (81, "Lead", "saw lead"),
    (82, "Lead", "flute"),
    (84, "Lead", "saw lead"),
    (88, "Pad", "glass pad"),
    (89, "Pad", "warm pad"),
    (92, "Pad", "glass pad"),
    (104, "Plucked", "pluck"),
    (108, "Kalimba", "bells"),
    (109, "Bagpipe", "square lead"),
    (110, "Fiddle", "strings"),
    (111, "Reed", "square lead"),
    (112, "Percussion", "bells"),
    (115, "Percussion", "pluck"),
    (119, "Effects", "glass pad"),
)
# Electronic, TR-808 (Analog) and Dance, as GS and XG number them.
_KITS = {24: "909 kit", 25: "808 kit", 26: "909 kit", 27: "909 kit"}
# Where the first program that has a sound is not the most like it.
_TYPICAL = {
    "electric piano": 4,
    "pluck": 24,
    "square lead": 80,
    "saw lead": 81,
    "strings": 48,
    "warm pad": 89,
    "brass": 61,
}


def program_name(program: int, is_drums: bool) -> str:
    """A kit with no name of its own is a variation on the first of its eight."""
    if is_drums:
        return KIT_NAMES.get(program) or KIT_NAMES.get(program - program % 8, KIT_NAMES[0])
    return PROGRAM_NAMES[program]


def family_and_sound(program: int, is_drums: bool) -> tuple[str, str]:
    if is_drums:
        return "Drums", _KITS.get(program, "studio kit")
    return _PROGRAMS[bisect_right(_PROGRAMS, program, key=lambda entry: entry[0]) - 1][1:]


def program_for(sound: str, is_drums: bool) -> int:
    """A program that comes back as the sound, or else the piano or the standard kit."""
    if is_drums:
        return next((program for program, kit in _KITS.items() if kit == sound), 0)
    return _TYPICAL.get(sound) or next((at for at, _, each in _PROGRAMS if each == sound), 0)
