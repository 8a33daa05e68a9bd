"""Puts together what the settings ask for: the stage, the concert file and any simulator."""

import asyncio
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from backline_mainstage.midi.bridge import HELPER, Launch
from backline_mainstage.patch_book import ConcertFile
from backline_mainstage.settings import MainstageSettings
from backline_mainstage.simulator.demo_concert import DEMO_CONCERT, write_concert
from backline_mainstage.simulator.journal import JOURNAL_NAME
from backline_mainstage.simulator.process import SimulatorProcess
from backline_mainstage.stage import Stage


@dataclass(frozen=True)
class Rig:
    stage: Stage
    concert: ConcertFile
    source: str
    simulated: bool


@asynccontextmanager
async def open_rig(settings: MainstageSettings, state: Path) -> AsyncIterator[Rig]:
    """`state` is a folder for the simulator's files."""
    concert = settings.mainstage_concert
    buses = settings.mainstage_input, settings.mainstage_output

    async def join_buses() -> Launch:
        return Launch([*HELPER, settings.mainstage_midi_api, *buses])

    async with AsyncExitStack() as stack:
        prepare, source = join_buses, f"MainStage on the MIDI buses {' and '.join(buses)}"
        if settings.simulated:
            demo = state / f"{DEMO_CONCERT.name}.concert"
            concert = concert or await asyncio.to_thread(write_concert, demo)
            files = [f"--concert={concert}", f"--journal={state / JOURNAL_NAME}"]
            simulator = SimulatorProcess([*files, *shlex.split(settings.mainstage_simulator)])
            stack.push_async_callback(simulator.stop)
            prepare, source = simulator.launch, "the MainStage simulator"
        stage = Stage(prepare, settings.mainstage_timeout_s)
        stack.push_async_callback(stage.close)
        yield Rig(stage, ConcertFile(concert), source, settings.simulated)
