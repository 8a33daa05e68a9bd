"""A frozen track plays a recording of itself, so what made that recording must hold still."""

from dataclasses import replace

from backline_opendaw.project.song import Song, Track
from backline_service.errors import Conflict, quoted


def refuse_changes_to_frozen(before: Song, after: Song) -> None:
    frozen = {track.id: track for track in before.tracks if track.frozen}
    for track in after.tracks:
        was = frozen.get(track.id)
        if was and was.frozen == track.frozen and _sound(before, was) != _sound(after, track):
            raise Conflict(
                f"{quoted(track.name)} is frozen, and that would change its sound. "
                "Set frozen to false with daw_tracks first."
            )


def _sound(song: Song, track: Track) -> object:
    mixer = {track.id, *(send.id for send in track.sends)}
    timeline = song.timeline
    return (
        [replace(each, name="", label="") for each in (*track.devices, *track.nested, *track.pads)],
        [
            replace(each, name="", label="", hue=None, linked=False)
            for each in track.audible_regions
        ],
        [lane for lane in track.automation if lane.device not in mixer],
        (timeline.tempo.changes, timeline.swing, timeline.swing_grid, timeline.tuning_hz),
    )
