"""The transaction that tools run inside. Any number of tools can share one."""

from collections.abc import Iterable, Sequence

from backline_opendaw.devices.catalog import Catalog
from backline_opendaw.devices.parameters import Value
from backline_opendaw.notation import Note
from backline_opendaw.project.song import Item, Region, Song, Track
from backline_opendaw.project.studio import Studio
from backline_opendaw.project.working_copy import PageStep, WorkingCopy

TIMELINE = "timeline"


def step(name: str, /, **arguments: object) -> PageStep:
    """One of the steps in the page's `editing` folder."""
    return {"step": name, **arguments}


def set_values(box: str, values: dict[str, Value]) -> PageStep:
    return step("set", box=box, values=values)


def remove(track: Track, item: Item) -> PageStep:
    return step("remove", unit=track.id, box=item.id)


class Edit:
    """Steps take effect in `song` at once. They are stored, or all taken back, when it ends."""

    def __init__(self, project: str, studio: Studio, catalog: Catalog, copy: WorkingCopy) -> None:
        self.project = project
        self.workspace = studio.workspace
        self.samples = studio.samples
        self.catalog = catalog
        self._copy = copy

    @property
    def song(self) -> Song:
        return self._copy.song

    async def apply(self, steps: Sequence[PageStep], *touched: Track | str) -> None:
        """One trip to the page. `touched` is what the steps can change: tracks, or TIMELINE."""
        if steps:
            ids = [each if isinstance(each, str) else each.id for each in touched]
            await self._copy.apply(steps, ids)

    async def change(self, track: Track, steps: Sequence[PageStep]) -> Track:
        """Apply steps that stay within one track, and read it back."""
        await self.apply(steps, track)
        return self.song.latest(track)

    async def notes(self, regions: Iterable[Region]) -> list[Note]:
        """The notes that the regions play, placed in the song."""
        played = await self._copy.notes([region.id for region in regions])
        return [Note(*note) for region in played for note in region]

    async def export(self) -> bytes:
        """The project as an .od file."""
        return await self._copy.export()
