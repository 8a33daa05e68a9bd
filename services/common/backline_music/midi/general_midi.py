"""The nearest of our sounds to each General MIDI program, counted from 0."""

from bisect import bisect_right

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
    (29, "Driven Guitar", "saw lead"),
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


def family_and_sound(program: int, is_drums: bool) -> tuple[str, str]:
    if is_drums:
        return "Drums", _KITS.get(program, "studio kit")
    return _PROGRAMS[bisect_right(_PROGRAMS, program, key=lambda entry: entry[0]) - 1][1:]


def program_for(sound: str, is_drums: bool) -> int:
    """A program that comes back as the sound, or else the piano or the standard kit."""
    if is_drums:
        return next((program for program, kit in _KITS.items() if kit == sound), 0)
    return _TYPICAL.get(sound) or next((at for at, _, each in _PROGRAMS if each == sound), 0)
