"""A render that cannot succeed says why, and loses nothing."""

import asyncio
import math
import os
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from backline_opendaw.engine.priority import NICENESS
from backline_opendaw.render import Pulses, Seconds
from backline_service.errors import (
    Conflict,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    RackError,
    Timeout,
    Unavailable,
)
from tests.opendaw.engine_studio import BAR, audio, open_studio, pitches

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

EARLIER = b"an earlier render"
LONG_SONG = f"sine([[0, {BAR}, 69], [{900 * BAR}, {BAR}, 69]])"


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("failures")) as studio:
        yield studio


@pytest.fixture
def earlier(studio):
    """An output whose file exists, and must be the same after the test."""
    output = studio.output("mix.wav")
    output.path.write_bytes(EARLIER)
    yield output
    assert output.path.read_bytes() == EARLIER
    assert studio.leftovers() == []


def render_in_background(studio, od, *outputs, until, **options):
    """The task, and an event set by the first progress message that holds `until`."""
    reached = asyncio.Event()

    def progress(fraction, message):
        if until in message:
            reached.set()

    return asyncio.create_task(studio.render(od, *outputs, progress=progress, **options)), reached


async def test_absent_files_are_named_and_the_rest_plays(studio):
    od, _ = await studio.build(f"""
        sine([[0, {BAR}, 69]])
        tape({{id: DAW_UUID.toString(DAW_UUID.generate()), name: "Lost take", seconds: 1}})
        const {{instrumentBox, trackBox}} = api.createInstrument(DAW_InstrumentFactories.Soundfont)
        instrumentBox.file.refer(make("SoundfontFileBox", box => box.fileName.setValue("Grand")))
        const owner = api.createNoteRegion({{trackBox, position: 0, duration: {BAR}}})
        api.createNoteEvent({{owner, position: 0, duration: {BAR}, pitch: 60}})""")
    (studio.workspace.state("rendering", "of-a-killed-worker") / "take-0.wav").touch()

    (file,) = await studio.render(od, studio.output("partly.wav"))

    assert (file.missing_samples, file.missing_soundfonts) == (("Lost take",), ("Grand",))
    assert pitches(audio(file, 0.2, 1.8)) == [440]
    assert len(file.warnings) == 2
    assert studio.leftovers() == []


async def test_audio_that_is_not_a_number_is_refused(studio, earlier):
    od, sound = await studio.build(f"""
        sine([[0, {BAR}, 81]]).volume.setValue(NaN)
        return id(sine([[0, {BAR}, 69]]))""")

    (alone,) = await studio.render(od, studio.output("alone.wav", only=frozenset([sound])))
    with pytest.raises(RackError, match=r"NaN or infinite\) from 0.00 s"):
        await studio.render(od, earlier)

    assert pitches(audio(alone, 0.2, 1.8)) == [440]


async def test_a_stored_sample_that_cannot_be_read_fails_the_render(studio, earlier):
    sample = studio.samples.add_audio("Take", np.full(4800, 0.1, np.float32), 48_000)
    od, _ = await studio.build("tape(argument)", asdict(sample))
    (stored,) = studio.workspace.root.rglob(f"{sample.id}.wav")
    stored.write_bytes(stored.read_bytes()[:1000])

    with pytest.raises(RackError, match="'Take' is damaged"):
        await studio.render(od, earlier)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("throw new Error('out of cheese')", "out of cheese"),
        ("}}; throw new Error('at the top'); {{", "at the top"),
        ("not a script", "Unexpected identifier"),
    ],
)
async def test_a_script_that_fails_is_named_unless_it_is_bypassed(studio, earlier, body, words):
    mangled = f"const unit = sine([[0, {BAR}, 69]]); script(unit, argument)"
    od, _ = await studio.build(mangled, body)
    bypassed, _ = await studio.build(
        f"{mangled}; h.effectBoxes(unit)[0].enabled.setValue(false)", body
    )

    with pytest.raises(Conflict, match=f"'Mangler' failed.*{words}"):
        await studio.render(od, earlier)
    (file,) = await studio.render(bypassed, studio.output("bypassed.wav"))

    assert pitches(audio(file, 0.2, 1.8)) == [440]


async def test_a_script_that_never_ends_meets_the_stall_deadline(studio, earlier):
    od, _ = await studio.build(f"script(sine([[0, {BAR}, 69]]), 'for (;;) {{}}')")
    generation = studio.bridge.generation

    with pytest.raises(Timeout, match=r"no progress for 0\.5 s.*'Mangler' may never end"):
        await studio.render(od, earlier, stall_s=0.5)

    assert await studio.bridge.evaluate("1 + 1") == 2
    assert studio.bridge.generation == generation


async def test_edits_are_answered_during_a_render_which_can_be_cancelled(studio, earlier):
    od, _ = await studio.build(LONG_SONG)
    rendering, begun = render_in_background(studio, od, earlier, until="pass 1")
    await begun.wait()

    _, answer = await studio.build("sine([]); return 'edited'")

    assert answer == "edited" and not rendering.done()
    assert studio.leftovers() != []
    rendering.cancel()
    with pytest.raises(asyncio.CancelledError):
        await rendering


def thread_priorities(page, name):
    """Chromium starts and ends its pool's threads at any moment, so they are chosen by name."""
    found = []
    for thread in (x for pid in page.processes for x in Path(f"/proc/{pid}/task").glob("*")):
        with suppress(OSError):
            if (thread / "comm").read_text().startswith(name):
                found.append(os.getpriority(os.PRIO_PROCESS, int(thread.name)))
    return found


@pytest.mark.skipif(sys.platform != "linux" or os.nice(0) >= NICENESS, reason="needs room to yield")
async def test_the_thread_that_renders_has_low_priority_and_editing_does_not(studio, earlier):
    od, _ = await studio.build(LONG_SONG)
    async with studio.bridge.render_page() as lent:
        pass  # The render is lent this page next.
    rendering, begun = render_in_background(studio, od, earlier, until="pass 1")
    await begun.wait()

    engines = thread_priorities(lent.page, "DedicatedWorker")
    editing = thread_priorities(studio.bridge._page, "")
    rendering.cancel()
    await asyncio.wait([rendering])

    # A second engine may still be starting.
    assert max(engines) == NICENESS
    assert min(editing) == os.nice(0)


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="needs Linux's autogroups")
async def test_the_session_of_renders_gives_way_and_that_of_edits_does_not(studio):
    def niceness(page):
        sessions = {Path(f"/proc/{pid}/autogroup").read_text() for pid in page.processes}
        return [int(each.split()[-1]) for each in sessions]

    await studio.bridge.start()
    async with studio.bridge.render_page() as lent:
        assert niceness(lent.page) == [NICENESS]
        assert niceness(studio.bridge._page) == [0]


async def test_cancelling_at_the_last_file_replaces_none_of_them(studio, earlier):
    od, _ = await studio.build(f"sine([[0, {BAR}, 69]])")
    last = studio.output("last.wav", lufs=-14)
    rendering, mastering = render_in_background(studio, od, earlier, last, until="last.wav")
    await mastering.wait()

    rendering.cancel()

    with pytest.raises(asyncio.CancelledError):
        await rendering
    assert not last.path.exists()


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"format": "ogg"}, InvalidArgument, "wav, flac or mp3"),
        ({"format": "mp3", "rate": 96_000}, InvalidArgument, "MP3 cannot hold"),
        ({"rate": 100}, InvalidArgument, "rate must be from 8000"),
        ({"lufs": math.nan}, InvalidArgument, "lufs must be"),
        ({"start": Seconds(-1)}, InvalidArgument, "at or after the start"),
        ({"end": Pulses(1e30)}, LimitExceeded, "first 240 minutes"),
        ({"end": Seconds(14_401)}, LimitExceeded, "first 240 minutes"),
        ({"end": Seconds(12_000)}, LimitExceeded, "holds 186 minutes"),
        ({"start": Seconds(2)}, InvalidArgument, "the song ends at 2 s"),
        ({"only": frozenset(["nobody"])}, NotFound, "no track"),
    ],
)
async def test_an_impossible_output_is_refused(studio, earlier, options, kind, words):
    od, _ = await studio.build(f"sine([[0, {BAR}, 69]])")

    with pytest.raises(kind, match=words):
        await studio.render(od, earlier, studio.output("other", **options))


async def test_two_outputs_cannot_share_a_name(studio, earlier):
    with pytest.raises(InvalidArgument, match="Two outputs are named"):
        await studio.render(b"", earlier, studio.output("MIX.wav"))


async def test_a_damaged_project_is_refused(studio, earlier):
    od, _ = await studio.build("sine([])")

    with pytest.raises(InvalidArgument, match="openDAW cannot load it"):
        await studio.render(od[:-100], earlier)


async def test_losing_the_browser_halfway_writes_nothing(studio, earlier):
    od, _ = await studio.build(LONG_SONG)
    rendering, begun = render_in_background(studio, od, earlier, until="pass 1")
    await begun.wait()

    await studio.bridge.stop()

    with pytest.raises(Unavailable, match="nothing was written"):
        await rendering
