"""The transaction that tools run inside. Any number of tools can share one."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import uuid4

from backline_music.notation import Note
from backline_opendaw.devices.catalog import Catalog, DeviceType
from backline_opendaw.devices.parameters import Value
from backline_opendaw.project.frozen import refuse_changes_to_frozen
from backline_opendaw.project.song import Automation, Device, Item, Lane, Region, Song, Track, Wire
from backline_opendaw.project.studio import Studio
from backline_opendaw.project.working_copy import PageStep, WorkingCopy

# The ids of the two boxes that every project has. Both are read back with TIMELINE.
ROOT = "root"
TIMELINE = "timeline"
EVERYTHING = "all"


def step(name: str, /, **arguments: object) -> PageStep:
    """One of the steps in the page's `editing` folder."""
    return {"step": name, **arguments}


def set_values(box: str, values: dict[str, Value]) -> PageStep:
    return step("set", box=box, values=values)


def point(box: str, path: str, target: str | None) -> PageStep:
    """`target` is a box's id, and after a slash the path of a field in it."""
    return step("point", box=box, path=path, target=target)


def create(
    kind: str, values: Mapping[str, Value], pointers: Mapping[str, str]
) -> tuple[str, PageStep]:
    """Gives the new box's id too."""
    box = str(uuid4())
    return box, step("create", type=kind, box=box, values=values, pointers=pointers)


def tag(box: str, **tags: object) -> PageStep:
    """Stores what the engine has no field for."""
    return step("tag", box=box, tags=tags)


def remove(track: Track, item: Item | Lane | Automation | Wire) -> PageStep:
    return step("remove", unit=track.id, box=item.id)


class Edit:
    """A transaction. Steps show in `song` at once, and are stored or all taken back at its end."""

    def __init__(self, project: str, studio: Studio, catalog: Catalog, copy: WorkingCopy) -> None:
        self.project = project
        self.workspace = studio.workspace
        self.samples = studio.samples
        self.bridge = studio.bridge
        self.catalog = catalog
        self._copy = copy

    @property
    def song(self) -> Song:
        return self._copy.song

    async def apply(self, steps: Sequence[PageStep], *touched: Track | str) -> None:
        """One trip to the page. `touched` is what the steps can change: tracks, or TIMELINE."""
        if steps:
            ids = [each if isinstance(each, str) else each.id for each in touched]
            before = self.song
            await self._copy.apply(steps, ids)
            refuse_changes_to_frozen(before, self.song)

    def type_of(self, device: Device) -> DeviceType:
        return self.catalog.of(device.type, device.declared)

    async def ask(self, operation: str, **argument: object) -> Any:
        """One of the page's operations that read this project."""
        return await self._copy.call(operation, **argument)

    async def change(self, track: Track, steps: Sequence[PageStep]) -> Track:
        """Apply steps that stay within one track, and read it back."""
        await self.apply(steps, track)
        return self.song.latest(track)

    async def notes(self, regions: Iterable[Region]) -> list[Note]:
        """The notes that the regions play, placed in the song."""
        played = await self._copy.notes([region.id for region in regions])
        return [Note(*note) for region in played for note in region]

    async def restore(self, od: bytes) -> None:
        """Become an earlier version of the project."""
        await self._copy.apply([step("restore", od=b64encode(od).decode())], [EVERYTHING])

    async def take_back(self) -> None:
        """Undo everything that this edit has done so far."""
        await self._copy.roll_back()

    async def export(self) -> bytes:
        """The project as an .od file."""
        return await self._copy.export()
