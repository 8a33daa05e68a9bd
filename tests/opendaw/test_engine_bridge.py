"""The bridge: its page, its errors, and its life cycle."""

import asyncio
import math
import os
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from backline_opendaw.engine.programs import find_chromiums, is_root
from backline_opendaw.engine.settings import EngineSettings
from backline_service.errors import InvalidArgument, NotFound, RackError, Timeout, Unavailable
from tests.opendaw.engine_studio import open_studio

pytestmark = [pytest.mark.slow, pytest.mark.anyio]


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("bridge")) as studio:
        yield studio


def still_running(processes):
    """Those that outlast a generous wait. Nobody may be there to reap an orphan."""
    for _ in range(200):
        _, processes = psutil.wait_procs(processes, timeout=0.1)
        processes = [process for process in processes if not has_ended(process)]
        if not processes:
            break
    return processes


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def chromium_of(bridge):
    """This bridge's browser process, known by the server's address on its command line."""
    address = bridge._browser.server.address
    for process in psutil.Process().children(recursive=True):
        command = "" if has_ended(process) else " ".join(process.cmdline())
        # Debian's launcher script stays alive as its parent, with the same arguments.
        if f"MAP {address} " in command and not command.startswith("/bin/sh"):
            return process
    raise AssertionError("Chromium is not running")


def driver_of(chromium):
    return next(each for each in chromium.parents() if each.parent() == psutil.Process())


async def test_the_page_is_isolated_and_has_the_engines_globals(studio):
    found = await studio.bridge.evaluate("""() => ({
        isolated: crossOriginIsolated,
        bpm: DAW.timelineBox.bpm.getValue(),
        instruments: Object.keys(DAW_InstrumentFactories.Named).length,
        effects: Object.keys(DAW_EffectFactories.AudioNamed).length,
        boxes: [DAW_ApparatDeviceBox, DAW_WerkstattParameterBox, DAW_WerkstattSampleBox]
            .map(box => box.ClassName),
        rate: DAW_audioContext.sampleRate
    })""")

    assert found == {
        "isolated": True,
        "bpm": 120,
        "instruments": 9,
        "effects": 20,
        "boxes": ["ApparatDeviceBox", "WerkstattParameterBox", "WerkstattSampleBox"],
        "rate": 48_000,
    }
    without_sandbox = "--no-sandbox" in chromium_of(studio.bridge).cmdline()
    assert studio.bridge.sandboxed is not without_sandbox
    assert without_sandbox or not is_root()


async def test_all_seventeen_helpers_list_their_boxes_in_order(studio):
    await studio.build("""
        const synth = sine([[3840, 960, 62], [0, 960, 60]]), [track] = h.trackBoxes(synth)
        api.createNoteEvent({owner: h.regionBoxes(track)[0], position: -10, duration: 5, pitch: 59})
        api.createAutomationTrack(synth, synth.volume)
        effect(synth, "Delay")
        const code = api.insertEffect(synth.audioEffects, DAW_EffectFactories.Werkstatt, 0)
        api.insertEffect(synth.midiEffects, DAW_EffectFactories.Arpeggio)
        const [group] = h.inputBoxes(bus())
        group.label.setValue("Group")
        const drums = api.createInstrument(DAW_InstrumentFactories.Playfield, {
            attachment: [38, 36].map(note =>
                ({note, uuid: DAW_UUID.generate(), name: "", durationInSeconds: 1, exclude: false}))
        })
        api.createNoteClip(drums.trackBox, 5)
        for (const index of [1, 0]) {
            api.createNoteClip(track, index)
            marker(3840 * index, `Part ${index}`, 1)
            make("AuxSendBox", box => {
                box.index.setValue(index)
                box.audioUnit.refer(synth.auxSends)
                box.targetBus.refer(group.input)
            })
            const declare = (kind, field) => make(`Werkstatt${kind}Box`, box => {
                box.owner.refer(field)
                box.index.setValue(index)
                box.label.setValue(`${kind} ${index}`)
            })
            declare("Parameter", code.parameters)
            declare("Sample", code.samples)
        }""")

    listed = await studio.bridge.evaluate("""() => {
        const h = DAW_HELPERS, synth = h.auBox(0), [track] = h.noteTrackBoxes(synth)
        const [code] = h.effectBoxes(synth), [region] = h.regionBoxes(track)
        const values = (boxes, field) => boxes.map(box => box[field].getValue())
        const names = boxes => boxes.map(box => box.name)
        return {
            all: Object.keys(h).sort(),
            auBox: h.auBox(3).type.getValue(),
            allAUBoxes: values(h.allAUBoxes(), "type"),
            effectBoxes: names(h.effectBoxes(synth)),
            midiEffectBoxes: names(h.midiEffectBoxes(synth)),
            trackBoxes: values(h.trackBoxes(synth), "type"),
            regionBoxes: values(h.regionBoxes(track), "position"),
            eventBoxes: values(h.eventBoxes(region.events.targetVertex.unwrap().box), "pitch"),
            inputBoxes: names(h.inputBoxes(synth)),
            markerBoxes: values(h.markerBoxes(DAW.timelineBox.markerTrack), "label"),
            sendBoxes: values(h.sendBoxes(synth), "index"),
            busBoxes: values(h.busBoxes(), "label"),
            sampleBoxes: values(h.sampleBoxes(h.inputBoxes(h.auBox(1))[0]), "index"),
            noteTrackBoxes: values(h.noteTrackBoxes(synth), "type"),
            clipBoxes: values(h.clipBoxes(track), "index"),
            rootClipBoxes: values(h.rootClipBoxes(), "index"),
            scriptParams: values(h.scriptParams(code), "label"),
            scriptSamples: values(h.scriptSamples(code), "label")
        }
    }""")

    assert listed.pop("all") == sorted(listed) and len(listed) == 17
    assert listed == {
        "auBox": "bus",
        "allAUBoxes": ["instrument", "instrument", "output", "bus"],
        "effectBoxes": ["WerkstattDeviceBox", "DelayDeviceBox"],
        "midiEffectBoxes": ["ArpeggioDeviceBox"],
        "trackBoxes": [1, 3],
        "regionBoxes": [0, 3840],
        "eventBoxes": [59, 60],
        "inputBoxes": ["VaporisateurDeviceBox"],
        "markerBoxes": ["Part 0", "Part 1"],
        "sendBoxes": [0, 1],
        "busBoxes": ["Output", "Group"],
        "sampleBoxes": [36, 38],
        "noteTrackBoxes": [1],
        "clipBoxes": [0, 1],
        "rootClipBoxes": [0, 1, 5],
        "scriptParams": ["Parameter 0", "Parameter 1"],
        "scriptSamples": ["Sample 0", "Sample 1"],
    }


async def test_text_stays_text(studio):
    name = "`${window.DAW = null}` \"'); </script> \u2028 🥁"

    assert await studio.bridge.evaluate("name => [name, DAW !== null]", name) == [name, True]


async def test_failures_in_the_page_arrive_as_errors_and_leave_it_running(studio):
    bridge = studio.bridge
    await bridge.start()
    generation = bridge.generation

    with pytest.raises(RackError, match=r"^The script failed in the openDAW engine: Error: oops$"):
        await bridge.evaluate("() => {throw new Error('oops')}")
    with pytest.raises(RackError, match="no operation is named constructor"):
        await bridge.call("constructor")
    with pytest.raises(InvalidArgument, match="cannot open the file"):
        await bridge.call("importProject", {"od": "AAAA"})
    with pytest.raises(InvalidArgument, match="finite"):
        await bridge.call("ping", math.nan)

    assert bridge.generation == generation


async def test_a_refusal_keeps_its_kind_and_its_nearest_names(studio):
    await studio.bridge.evaluate("""() => {
        let Refusal
        try {DAW_HELPERS.auBox(99)} catch (error) {Refusal = error.constructor}
        DAW_Project.fromSkeleton = new Proxy(DAW_Project.fromSkeleton, {apply(original) {
            DAW_Project.fromSkeleton = original
            throw new Refusal("not_found", "No such track.", ["Bass"])
        }})
    }""")

    with pytest.raises(NotFound, match=r"^No such track\.$") as refusal:
        await studio.bridge.call("createProject")

    assert refusal.value.nearest == ("Bass",)


async def test_a_hung_call_times_out_and_the_next_has_a_fresh_page(studio):
    bridge = studio.bridge
    await bridge.evaluate("window.stale = true")
    generation = bridge.generation

    with pytest.raises(Timeout, match=r"within 0\.2 s"):
        await bridge.evaluate("() => {for (;;) {}}", deadline_s=0.2)

    assert await bridge.evaluate("'stale' in window") is False
    assert bridge.generation != generation


async def survive_a_kill(bridge, victim_of):
    await bridge.start()
    generation, chromium = bridge.generation, chromium_of(bridge)
    waiting = asyncio.create_task(bridge.evaluate("new Promise(() => {})"))
    await bridge.call("ping")
    profile = Path(re.search(r"--user-data-dir=(\S+)", " ".join(chromium.cmdline()))[1])
    assert profile.is_dir()

    victim_of(chromium).kill()

    with pytest.raises(Unavailable, match="stopped during the call") as failure:
        await waiting
    assert failure.value.outcome == "unknown"
    assert await asyncio.gather(bridge.evaluate("1"), bridge.evaluate("2")) == [1, 2]
    assert bridge.generation != generation
    assert still_running([chromium]) == []
    return profile


async def test_a_killed_browser_fails_its_call_once_and_starts_afresh(studio):
    profile = await survive_a_kill(studio.bridge, lambda chromium: chromium)
    assert not profile.exists()


async def test_so_does_a_killed_playwright_driver(tmp_path):
    async def scenario():
        async with open_studio(tmp_path) as studio:
            await survive_a_kill(studio.bridge, driver_of)

    # On a loop of its own: Playwright leaves an unread error behind, to be logged at any time.
    await asyncio.to_thread(asyncio.run, scenario())


async def test_stop_leaves_nothing_running(studio):
    await studio.bridge.start()
    driver = driver_of(chromium_of(studio.bridge))
    started = [driver, *driver.children(recursive=True)]

    await studio.bridge.stop()

    assert len(started) > 3 and still_running(started) == []
    assert not studio.bridge.running and studio.bridge.sandboxed is None


async def test_a_failed_start_says_so_and_the_next_call_tries_again(tmp_path):
    program = tmp_path / "chromium"
    before = set(psutil.Process().children())
    async with open_studio(tmp_path, EngineSettings(chromium=str(program))) as studio:
        with pytest.raises(Unavailable, match="BACKLINE_CHROMIUM"):
            await studio.bridge.evaluate("1")
        program.write_text("#!/bin/sh\nexit 1\n")
        program.chmod(0o755)

        with pytest.raises(Unavailable, match="did not start") as failure:
            await studio.bridge.evaluate("1")

        assert failure.value.outcome == "not_sent"
        assert still_running(list(set(psutil.Process().children()) - before)) == []


async def test_the_sandbox_is_given_up_only_where_it_cannot_run(tmp_path, monkeypatch):
    program, attempts = tmp_path / "chromium", tmp_path / "attempts"
    program.write_text(f"""#!/bin/sh
        case "$*" in *--no-sandbox*) exec "{find_chromiums(EngineSettings())[0]}" "$@";; esac
        echo sandboxed >> "{attempts}"
        echo "No usable sandbox!" >&2
        exit 1""")
    program.chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)

    async with open_studio(tmp_path, EngineSettings(chromium=str(program))) as studio:
        await studio.bridge.start()

        assert attempts.read_text() == "sandboxed\n"
        assert studio.bridge.sandboxed is False


def test_killing_python_takes_a_busy_browser_with_it(tmp_path):
    script = """
import asyncio, sys
from backline_opendaw.engine.bridge import HeadlessDawBridge

async def main():
    assert "playwright" not in sys.modules
    bridge = HeadlessDawBridge()
    await bridge.evaluate("void setTimeout(() => {for (;;) {}})")
    print("busy", flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""
    kept = ("XDG_CACHE_HOME", "BACKLINE_CHROMIUM", "PLAYWRIGHT_BROWSERS_PATH", "HOME")
    bare = {name: os.environ[name] for name in kept if name in os.environ}
    command = [sys.executable, "-c", script]
    with psutil.Popen(command, stdout=subprocess.PIPE, env=bare, cwd=tmp_path) as worker:
        try:
            assert worker.stdout.readline() == b"busy\n"
            started = worker.children(recursive=True)
        finally:
            worker.kill()

    assert len(started) > 3 and still_running(started) == []
