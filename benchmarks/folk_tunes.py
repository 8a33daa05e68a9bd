"""Reads the melodies and chord symbols of a folder of ABC files, each tune once through."""

import re
from dataclasses import dataclass
from fractions import Fraction

from backline_music.notation import WHOLE, Note, Signature, parse_signature

STEPS = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
ACCIDENTALS = {"^": 1, "_": -1, "=": 0, "#": 1, "b": -1, "": 0}
TOKEN = re.compile(r'"([^"]*)"|(\(3)|(\|)|([_^=]?)([A-Ga-gz])([,\']*)(\d*)(/?)(\d*)(-?)')


@dataclass(frozen=True)
class Tune:
    key: str
    signature: Signature
    notes: list  # bar 1 holds the pickup, if there is one
    chords: list  # the pulse, the root's pitch class, and whether the third is minor


def read_tunes(folder):
    """Those of one key and meter, with chords, as far as their bars are whole."""
    texts = (path.read_text() for path in sorted(folder.glob("*.abc")))
    tunes = (_tune(text) for file in texts for text in re.split(r"(?m)^X:.*$", file)[1:])
    return [tune for tune in tunes if tune]


def _tune(text):
    fields = {name: re.findall(rf"(?m)^{name}:\s*(\S+)", text) for name in "KML"}
    if any(len(set(values)) != 1 for values in fields.values()):
        return None
    key, meter, unit = (values[0] for values in fields.values())
    body = re.sub(r"(?m)^(\w:|%).*$", "", text)
    # Of two endings the second is kept. A tune with notes struck together is left out.
    body = re.sub(r"(?s)\[1.*?\[2", "", body)
    if "[" in body or not re.fullmatch(r"[A-G][#b]?m?", key) or "/" not in meter:
        return None
    signature = parse_signature(meter)
    bars = _bars(body, _key_signature(key), WHOLE * Fraction(unit))
    notes, chords, at, tied = [], [], -sum(each[1] for each in bars[0]) % signature.bar_length, ""
    for bar in bars:
        for pitch, length, symbol, tie in bar:
            if found := re.match(r"([A-G])([#b]?)([md]?)", symbol):
                root = (STEPS[found[1]] + ACCIDENTALS[found[2]]) % 12
                chords.append((at, root, bool(found[3])))
            if tied and notes[-1].pitch == pitch:
                held = notes.pop()
                notes.append(Note(held.start, held.length + length, pitch, 100))
            elif pitch:
                notes.append(Note(at, length, pitch, 100))
            at, tied = at + length, tie
        if at % signature.bar_length and sum(each[1] for each in bar) >= signature.bar_length:
            break
        if at % signature.bar_length and at > 15 * signature.bar_length:
            break
    name = key.replace("m", " minor") if key.endswith("m") else f"{key} major"
    whole = at >= 8 * signature.bar_length and len(chords) > 3
    return Tune(name, signature, notes, chords) if whole else None


def _key_signature(key):
    major = STEPS[key[0]] + ACCIDENTALS[key[1:].removesuffix("m")] + 3 * key.endswith("m")
    sharps = (major * 7 + 5) % 12 - 5
    return (
        dict.fromkeys("FCGDAEB"[:sharps], 1)
        if sharps >= 0
        else dict.fromkeys("FCGDAEB"[sharps:], -1)
    )


def _bars(body, key_signature, unit):
    bars, altered, symbol, triplet = [[]], dict(key_signature), "", 0
    for token in TOKEN.findall(body):
        chord, three, line, sign, letter, octaves, times, slash, over, tie = token
        symbol, triplet = symbol or chord, 3 if three else triplet
        if line:
            bars.append([])
            altered = dict(key_signature)
        elif letter:
            length = unit * int(times or 1) / int(over or (2 if slash else 1))
            length, triplet = (length * 2 / 3, triplet - 1) if triplet else (length, 0)
            pitch, step = None, letter.upper()
            altered |= {step: ACCIDENTALS[sign]} if sign else {}
            if letter != "z":
                octave = letter.islower() + octaves.count("'") - octaves.count(",")
                pitch = 60 + 12 * octave + STEPS[step] + altered.get(step, 0)
            bars[-1].append((pitch, round(length), symbol, tie))
            symbol = ""
    return [bar for bar in bars if bar]
