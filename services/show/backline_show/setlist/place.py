"""A song's place in a setlist that is being edited."""

from collections.abc import Sequence

from pydantic import BaseModel

from backline_service.workspace import fold_name
from backline_show.setlist.model import Song, position_at


class Place(BaseModel):
    """A position in the setlist, which follows its song through edits. 0 is before the first."""

    number: int = 0
    song: str = ""
    # Of the songs with this name, such as an interlude: which it was, and how many there were.
    among_namesakes: tuple[int, int] = (1, 1)
    # Counted from 0.
    part: int = 0
    part_name: str = ""
    # As it was when the place was taken. Records that are older than parts lack it.
    position: int | None = None

    @classmethod
    def of(cls, number: int, songs: Sequence[Song], part: int = 0) -> "Place":
        name = songs[number - 1].name
        numbers = _numbers_of(name, songs)
        among = numbers.index(number) + 1, len(numbers)
        return cls(
            number=number,
            song=name,
            among_namesakes=among,
            part=part,
            part_name=songs[number - 1].part_name(part),
            position=position_at(songs, number - 1, part),
        )

    @property
    def label(self) -> str:
        return f"{self.song}: {self.part_name}" if self.part_name else self.song

    def part_in(self, song: Song) -> int:
        """The nearest part of its name. If there is none, the part that has taken its place."""
        names = [fold_name(part.name) for part in song.parts or ()]
        alike = [at for at, name in enumerate(names) if name == fold_name(self.part_name)]
        return min(alike or range(song.positions), key=lambda at: abs(at - self.part))

    def position_in(self, songs: Sequence[Song]) -> int:
        number = self.number_in(songs)
        if number is None:
            return self.position or self.number
        return number and position_at(songs, number - 1, self.part_in(songs[number - 1]))

    def number_in(self, songs: Sequence[Song]) -> int | None:
        """None if the song has been taken out or renamed."""
        if not self.number:
            return 0
        numbers, (which, count) = _numbers_of(self.song, songs), self.among_namesakes
        if len(numbers) == count:
            return numbers[which - 1]
        return min(numbers, key=lambda number: abs(number - self.number), default=None)


def _numbers_of(name: str, songs: Sequence[Song]) -> list[int]:
    return [at for at, song in enumerate(songs, 1) if fold_name(song.name) == fold_name(name)]
