"""A song's place in a setlist that is being edited."""

from collections.abc import Sequence

from pydantic import BaseModel

from backline_service.workspace import fold_name
from backline_show.setlist.model import Song


class Place(BaseModel):
    """A position in the setlist, which follows its song through edits. 0 is before the first."""

    number: int = 0
    song: str = ""
    # Of the songs with this name, such as an interlude: which it was, and how many there were.
    among_namesakes: tuple[int, int] = (1, 1)

    @classmethod
    def of(cls, number: int, songs: Sequence[Song]) -> "Place":
        name = songs[number - 1].name
        numbers = _numbers_of(name, songs)
        among = numbers.index(number) + 1, len(numbers)
        return cls(number=number, song=name, among_namesakes=among)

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
