"""Sentences for what a project holds and a format does not."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from backline_music.notation import Note
from backline_opendaw.project.song import Song, Track
from backline_service.errors import quoted

NAMES_SHOWN = 10
STRAIGHT = 50
CONCERT_PITCH_HZ = 440


class Losses:
    """Gathers names under each kind of loss."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def add(self, kind: str, *names: str) -> None:
        self._names.setdefault(kind, {}).update(dict.fromkeys(names))

    def add_tracks(
        self, tracks: Iterable[Track], kinds: Mapping[str, Callable[[Track], object]]
    ) -> None:
        for track in tracks:
            for kind, holds in kinds.items():
                if holds(track):
                    self.add(kind, track.name)

    def add_performance(self, song: Song, notes: Mapping[str, Sequence[Note]]) -> None:
        """What neither MIDI nor DAWproject has a place for. `notes` is by track name."""
        timeline = song.timeline
        for name, played in notes.items():
            if any(note.cents or note.chance < 100 for note in played):
                self.add("The cents and chance of notes", name)
        if repeated := [marker.name for marker in timeline.markers if marker.plays != 1]:
            self.add("The repeats of sections", *repeated)
        if timeline.swing != STRAIGHT:
            self.add("The project's swing")
        if timeline.tuning_hz != CONCERT_PITCH_HZ:
            self.add("The project's tuning")
        if timeline.key:
            self.add("The key")

    def sentences(self) -> list[str]:
        return [f"{kind}{_listed(list(names))}." for kind, names in self._names.items()]


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return f": {', '.join(map(quoted, names[:NAMES_SHOWN]))}{more}" if names else ""
