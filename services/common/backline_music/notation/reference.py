"""The notation in brief, for the catalog. Every example is valid input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    topic: str
    text: str
    example: str


REFERENCE = (
    Topic(
        "position",
        "bar|beat, counting from 1|1. A beat is the signature's lower note, so 6/8 has six. "
        "1|2.5 is halfway through beat 2; triplets fall on .333 and .667. A bare 5 is the start "
        "of bar 5. Outside notes text, seconds work too: 12.5s.",
        "5|2.5",
    ),
    Topic(
        "length",
        "A part of a whole note: 1/4, 3/16, 1/1; dotted 1/8.; triplet 1/8t. Or a number and its "
        "unit: 2bars, 3beats, 37p (pulses, 960 a quarter). Outside notes text also 1.5s.",
        "1/8t",
    ),
    Topic(
        "range",
        "'bars 2-3' is both bars, whole; 'bar 2' is one. '2|1-3|3' stops where 3|3 begins. "
        "'10s-20s' is in seconds.",
        "bars 2-3",
    ),
    Topic(
        "pitch",
        "A name and octave (middle C is C4, MIDI 60; F#3, Bb2), a MIDI number from 0 to 127, or "
        "a General MIDI drum: kick, snare, rim, clap, hat, open-hat, pedal-hat, low-tom, mid-tom, "
        "high-tom, crash, ride, cowbell, shaker and the rest.",
        "F#3",
    ),
    Topic(
        "notes",
        "Each event is: position, pitch, length, velocity (v1 to v127). Join pitches with + to "
        "sound them together; r is a rest. Without a position an event follows the one before. "
        "Length and velocity carry over, starting at 1/4 and v100. +12c detunes one event and 50% "
        "is its chance of playing. The text spans the whole bars it writes in, unless it closes "
        "with a position and 'end'. '# ' starts a comment.",
        "1|1 C4+E4+G4 1/2 v90\n1|3 A4 1/8t B4 C5 r 1/8 G4\n2|1 F4 1/4. v70 +12c 50%\n3|1 end",
    ),
    Topic(
        "grid",
        "A row for each drum or pitch, a character for each step: x hit, X accent, o ghost, "
        ". rest, _ hold. Rows must be equally long. Bar lines (|) are optional and checked. *4 "
        "plays the bar or (bracketed bars) before it four times. Setting lines apply to the rows "
        "below them: 'step 1/8t' (default 1/16), 'length 1/32', 'velocity x=96 a=70', 'from 5|1'.",
        "kick  x.....x...x.....*4\nsnare ....X..o....X...*3 | ....X..o....X.xx\n"
        "step 1/8t\nhat   x.xx.xx.xx.x*4",
    ),
    Topic(
        "chords",
        "Lead-sheet symbols (Am, G7, Cmaj7, Bm7b5, Edim7, Dsus4, Fadd9, C6/9, G13b9, C/E) between "
        "bar lines. Marks share their bar equally; '.' holds the chord before, % repeats a bar, "
        "N.C. is silence, and |: :| repeats, x3 for more passes. Without bar lines each symbol "
        "is a bar. Chords are voice-led around middle C over a bass note.",
        "|: Cmaj7 | Am7 . Dm7 G7 :| Bm7b5 E7b9 | Am/G | % | N.C.",
    ),
    Topic(
        "numerals",
        "Roman numerals work wherever chord symbols do. Upper case is major, lower case minor, "
        "and any quality can follow: ii7, Imaj7, vii°, bVII, V7/V (of V), I/3 (third degree in the "
        "bass). They count in the key's own scale. A line that begins 'key Am:' sets the key.",
        "key Am: i | VI | iiø7 V7 | i",
    ),
)
