"""Finds what would keep a song from sounding as it reads."""

from collections.abc import Iterator

from backline_opendaw.editing.audio import overlaps
from backline_opendaw.editing.parts import padless_warnings
from backline_opendaw.project.edit import Edit
from backline_service.errors import quoted


def missing_samples(edit: Edit) -> list[str]:
    samples = {sample.id: sample.name for sample in edit.song.samples()}
    return sorted(name or each for each, name in samples.items() if not edit.samples.has(each))


def silences(edit: Edit, missing: list[str]) -> Iterator[str]:
    if missing:
        yield (
            f"{len(missing)} samples are not in the workspace, and are silent. "
            "daw_kit and daw_audio can load others in their place."
        )
    for track in edit.song.tracks:
        if track.instrument and track.instrument.type in ("Soundfont", "MIDIOutput"):
            yield f"{quoted(track.name)} is silent: Backline cannot play a {track.instrument.type}."


async def faults(edit: Edit) -> list[str]:
    """Those that take a look at the notes to find."""
    found = [f"{pair} overlap." for pair in overlaps(edit.song).values()]
    for track in edit.song.tracks:
        if track.is_kit:
            found += padless_warnings(track, await edit.notes(track.audible_regions))
    return found
