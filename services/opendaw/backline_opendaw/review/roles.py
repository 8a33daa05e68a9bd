"""What a track does in a mix, from its name, its named sound, or else how it sounds."""

import re
import unicodedata

import numpy as np

from backline_audio.problems.frames import THIRDS_HZ, Frames, decibels
from backline_opendaw.project.song import Track

# The first row with a word of the name wins. A * stands for any ending.
WORDS = {
    "backing vocal": "bv bvs bvox bgv* backing* harmony harmonies choir* adlib* double* dbl",
    "kick": "kick* kik bd bassdrum",
    "snare": "snare* snr sn sd clap* rim",
    "cymbals": "hat hats hihat* hh cymbal* ride crash oh ohs ohl ohr overhead*",
    "percussion": "perc* tom toms shaker* tamb* conga* bongo* cowbell room",
    "drums": "drum* kit beat beats break breaks",
    "bass": "bass basses bassline bassgtr basso bajo basse sub 808 contrabass",
    "vocal": "vocal* vox voc voice* sing* rap* speech speaker* host guest narrat* dialog* vo",
    "lead": "lead melody solo hook topline",
    "pad": "pad pads string* drone atmos* ambien*",
    "effects": "fx sfx riser* sweep* impact* noise",
    "instrument": "guitar* gtr* git* piano* key keys keyboard* organ* synth* rhodes chord* arp* "
    "comp pluck* clav* brass horn* sax* violin* viola cello* flute* trumpet* bell* music other",
}
PHRASES = {"bass drum": "kick", "double bass": "bass", "hi hat": "hat", "back vox": "bv"}
BASS_SHARE = 0.85
# How far the level of the highs jumps from one frame to the next, and how noise-like they are.
DRUM_JUMP_DB, DRUM_PEAKINESS_DB = 4.0, 4.5


def role_of(track: Track, frames: Frames) -> str:
    named = _named(track.name)
    if track.is_kit:
        return named if named in ("kick", "snare", "cymbals", "percussion") else "drums"
    # A patch called "lead" is as often an arpeggio.
    sound = _named(track.instrument.sound) if track.instrument else ""
    return named or (sound if sound != "lead" else "") or _heard(frames)


def words_of(name: str) -> list[str]:
    """LeadVox_02 is lead, vox and 02."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain)]


def _named(name: str) -> str:
    text = " ".join(words_of(name))
    for phrase, word in PHRASES.items():
        text = text.replace(phrase, word)
    found = [
        role
        for role, words in WORDS.items()
        if re.search(rf"\b({'|'.join(words.replace('*', '[a-z]*').split())})\b", text)
    ]
    # "Guitar double" and "Piano room" are that instrument, and "808 bass" is no drum.
    if found and found[0] in ("backing vocal", "percussion") and "instrument" in found:
        return "instrument"
    return found[0] if found else ""


def _heard(frames: Frames) -> str:
    powers = frames.powers[frames.playing]
    highs = (THIRDS_HZ > 1500) & (THIRDS_HZ < 9000)
    mean = powers.mean(axis=0)
    if mean[THIRDS_HZ < 280].sum() > BASS_SHARE * mean.sum() > 1000 * mean[highs][2:].sum():
        return "bass"
    floors = frames.floors_db[frames.playing].reshape(len(powers), len(THIRDS_HZ), -1).mean(axis=2)
    peakiness = (decibels(powers) - decibels(THIRDS_HZ / 21.6) - floors)[:, THIRDS_HZ > 350][:, :12]
    jumps = np.abs(np.diff(decibels(frames.powers[:, highs].sum(axis=1))))[frames.playing[1:]]
    is_drums = len(jumps) and jumps.mean() > DRUM_JUMP_DB and peakiness.mean() < DRUM_PEAKINESS_DB
    return "drums" if is_drums else "instrument"
