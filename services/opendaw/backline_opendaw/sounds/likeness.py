"""The sounds that are nearest in meaning to a name that none has."""

from collections.abc import Mapping

from backline_service.meaning import nearest_in_meaning

# Words for instruments that the catalog lacks, by the sound that is most like them.
_RELATED = {
    "grand piano": "steinway pianoforte fortepiano klavier felt",
    "tine piano": "wurlitzer wurli ep",
    "vibraphone": "mallets mallet",
    "marimba": "balafon",
    "tubular bells": "chimes gong gamelan",
    "reed organ": "harmonium",
    "accordion": "concertina melodeon",
    "harmonica": "melodica",
    "nylon guitar": "ukulele uke lute oud flamenco",
    "acoustic guitar": "mandolin bouzouki dobro strum strummed",
    "electric guitar": "strat stratocaster telecaster slide pedal",
    "distortion guitar": "distorted fuzz metal",
    "sub bass": "boom",
    "reese bass": "wobble dubstep growl",
    "acid bass": "303",
    "violin": "erhu",
    "string ensemble": "orchestra orchestral quartet violins cinematic symphony",
    "choir": "vocal vocals voices voice singer singers soprano vox chorale gospel",
    "trumpet": "cornet flugelhorn bugle",
    "tuba": "euphonium sousaphone",
    "brass section": "horns",
    "oboe": "duduk woodwind woodwinds",
    "pan flute": "panpipes quena bansuri ney",
    "koto": "guzheng zither",
    "kalimba": "mbira",
    "steel drums": "handpan hang steelpan",
    "standard kit": "percussion conga congas bongo bongos cajon djembe tabla",
    "sine": "theremin",
    "square lead": "chiptune 8bit",
    "saw lead": "moog",
    "warm pad": "drone ambient",
    "noise riser": "whoosh uplifter build",
}


def nearest_sounds(name: str, known: Mapping[str, str]) -> list[str]:
    """`known` has each sound's name under all that it is called."""
    called: dict[str, list[str]] = {}
    for text, sound in known.items():
        called.setdefault(sound, []).append(text)
    return nearest_in_meaning(name, called, _RELATED)
