"""Checks each link between Backline and MainStage. It sends nothing but a refresh request."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from backline_mainstage.mac.iac import Device, bus_instructions, find_device
from backline_mainstage.mac.own_files import Author, author_of
from backline_mainstage.mac.profile_files import buses_were_replaced, profiles_for, speaks_msp2
from backline_mainstage.midi.connection import BUS_IN_USE
from backline_mainstage.rig import Rig, open_rig
from backline_mainstage.settings import MainstageSettings
from backline_service.errors import RackError, quoted

RELAUNCH = "Quit MainStage fully, open it again with one concert, and select a patch."


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAIL"]
    text: str


async def examine(settings: MainstageSettings, root: Path) -> list[Finding]:
    findings: list[Finding] = []
    if sys.platform == "darwin" and not settings.simulated:
        try:
            device = find_device(settings.mainstage_input, settings.mainstage_output)
            findings += examine_profile(root, device)
        except RackError as error:
            findings.append(Finding("FAIL", error.message))
    with tempfile.TemporaryDirectory() as folder:
        async with open_rig(settings, Path(folder)) as rig:
            findings += await _examine_connection(rig, settings)
            findings += await _examine_concert(rig)
    return list(dict.fromkeys(findings))


def examine_profile(root: Path, device: Device) -> Iterator[Finding]:
    profiles = profiles_for(root, device)
    if len(profiles) > 1:
        listed = ", ".join(map(str, profiles))
        yield Finding("FAIL", f"Several profiles claim the IAC device: {listed}. Keep one.")
    elif not profiles:
        yield Finding("FAIL", "No profile is installed. Run `backline mainstage install`.")
    elif not speaks_msp2(path := profiles[0]):
        yield Finding("FAIL", f"{path} is a profile for something else. Move it away and install.")
    elif author_of(path) is not Author.BACKLINE:
        yield Finding("note", f"{path} is edited or another program's, and speaks MSP2.")
    elif buses_were_replaced(path, device):
        yield Finding("note", "The buses have new IDs. Check the concert's Program Changes input.")
    else:
        yield Finding("ok", f"The profile is installed: {path}")


async def _examine_connection(rig: Rig, settings: MainstageSettings) -> list[Finding]:
    await rig.stage.first_attempt()
    connection, snapshot = rig.stage.connection, rig.stage.mirror.snapshot
    if connection.loss and connection.loss.code == BUS_IN_USE:
        return [Finding("note", "A running Backline owns the buses. Its rack_status has the rest.")]
    if connection.loss or connection.pinned is None:
        instructions = bus_instructions(settings.mainstage_input, settings.mainstage_output)
        return [Finding("FAIL", str(connection.loss)), Finding("note", instructions)]
    buses = connection.pinned
    found = f"The buses are {buses.input} and {buses.output}, pinned by {buses.pinned_by}."
    findings = [
        Finding("note", "This is the simulator.") if rig.simulated else Finding("ok", found)
    ]
    if snapshot is None:
        return [*findings, Finding("FAIL", f"{rig.stage.silence}\n{RELAUNCH}")]
    selection = snapshot.selection
    answer = f"The profile answers: {quoted(selection.patch)} in {quoted(selection.concert)}."
    offers = f"It offers {', '.join(snapshot.capabilities)}."
    return [*findings, Finding("ok", f"{answer} {offers}")]


async def _examine_concert(rig: Rig) -> list[Finding]:
    if rig.concert.path is None:
        return [Finding("note", "To select patches by name, set BACKLINE_MAINSTAGE_CONCERT.")]
    try:
        book = await rig.concert.book()
        if rig.stage.mirror.snapshot:
            book.open_patches(rig.stage.mirror.snapshot)
    except RackError as error:
        return [Finding("FAIL", error.message)]
    findings = [Finding("ok", f"{book.concert.path.name} has {len(book.patches)} patches.")]
    findings += [Finding("note", warning) for warning in book.concert.warnings]
    for patch in book.patches:
        try:
            book.find(book.shortest_name(patch), suggest=False)
        except RackError as error:
            findings.append(Finding("note", error.message))
    return findings
