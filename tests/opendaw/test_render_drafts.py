"""A draft starts shortly before its range, and sounds as the exact render does."""

import numpy as np
import pytest

from backline_opendaw.render import Pulses
from backline_opendaw.render.split import SplitPass
from tests.opendaw.engine_studio import BAR, BEAT, RATE, level_db, open_studio, pitches
from tests.opendaw.split_studio import hear, noise_sample, octave_levels_db

pytestmark = [pytest.mark.slow, pytest.mark.anyio]

BAR_41 = {"start": Pulses(40 * BAR), "end": Pulses(41 * BAR)}


@pytest.fixture(scope="module")
async def studio(tmp_path_factory):
    async with open_studio(tmp_path_factory.mktemp("drafts")) as studio:
        yield studio


@pytest.fixture
def seconds_played(monkeypatch):
    played, make = [], SplitPass.__init__

    def watched(self, page, call, source, taps, frames, *, start, **deadlines):
        played.append((frames - start) / RATE)
        make(self, page, call, source, taps, frames, start=start, **deadlines)

    monkeypatch.setattr(SplitPass, "__init__", watched)
    return played


async def test_notes_that_are_still_held_sound_and_no_others(studio, seconds_played):
    od, _ = await studio.build(f"""
        sine([[0, {50 * BAR}, 69]])
        sine([[0, {40 * BAR - BEAT}, 93]])
        const [lane] = h.noteTrackBoxes(sine([]))
        const owner = api.createNoteRegion(
            {{trackBox: lane, position: {BAR}, duration: {60 * BAR}, loopDuration: {8 * BAR}}})
        api.createNoteEvent({{owner, position: {2 * BAR}, duration: {6 * BAR}, pitch: 81}})
        api.createNoteEvent({{owner, position: 0, duration: {2 * BAR}, pitch: 57}})
    """)

    draft = await hear(studio, od, BAR_41 | {"draft": True}, tail_s=0)
    exact = await hear(studio, od, BAR_41, tail_s=0)

    assert pitches(draft.frames) == pitches(exact.frames) == [440, 880]
    assert level_db(draft.frames) == pytest.approx(level_db(exact.frames), abs=0.05)
    assert 5 <= seconds_played[0] < 5.4 and seconds_played[1] == 82


async def test_a_sample_that_began_earlier_keeps_its_highs(studio, seconds_played):
    # At this tempo the sample begins half way between two frames.
    od, _ = await studio.build(
        f"project.timelineBox.bpm.setValue(128); tape(argument, {37 * BAR + 8})",
        noise_sample(studio, 0, seconds=9),
    )

    draft = await hear(studio, od, BAR_41 | {"draft": True}, tail_s=0)
    exact = await hear(studio, od, BAR_41, tail_s=0)

    assert np.abs(octave_levels_db(draft.frames) - octave_levels_db(exact.frames)).max() < 0.1
    assert level_db(exact.frames) > -50 and seconds_played[0] < 8
