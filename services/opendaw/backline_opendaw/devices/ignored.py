"""The parameters that the engine stores and never reads. benchmarks/parameters.py renders
every parameter to find them.
"""

from fnmatch import fnmatchcase

_NO_MODULAR = "It plays no Modular."
# By device and path, what to use in its place.
_IGNORED = {
    "Vaporisateur/noise.*": "Use the sound noise riser, or the instrument Noise.",
    "Tape/saturation": "Add a Waveshaper.",
    "Tape/wow": "Add a Chorus with mix 1 and a slow rate.",
    "Tape/flutter": "Add a Chorus with mix 1 and a fast rate.",
    "Tape/noise": "Add a track with the instrument Noise.",
    "Reverb/filter": "Use damp, or add a Revamp after it.",
    "Module*/*": _NO_MODULAR,
    "MIDIOutput/*": "A render sends no MIDI.",
}


def ignored(device: str, path: str) -> str:
    """Empty for a parameter that is heard."""
    matches = (hint for name, hint in _IGNORED.items() if fnmatchcase(f"{device}/{path}", name))
    return next(matches, "")
