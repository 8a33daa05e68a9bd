"""Soundfonts, from the store to the render."""

import pytest

from backline_opendaw.engine.soundfonts import Preset, SoundfontStore
from backline_service.errors import InvalidArgument
from backline_service.workspace import Workspace
from tests.opendaw.engine_studio import BAR, audio, open_studio, pitches
from tests.opendaw.soundfont_file import write_soundfont


@pytest.mark.anyio
async def test_each_preset_plays_in_tune_and_holds_its_loop(tmp_path):
    async with open_studio(tmp_path) as studio:
        font = SoundfontStore(studio.workspace).add_file(write_soundfont(tmp_path / "Sines.sf2"))
        assert font.presets == (Preset(0, "Sine", 0, 0), Preset(1, "Octave", 0, 5))
        od, _ = await studio.build(f"""
            const file = DAW_boxes.SoundfontFileBox.create(boxGraph, DAW_UUID.parse("{font.id}"))
            for (const preset of [0, 1]) {{
                const made = api.createInstrument(DAW_InstrumentFactories.Soundfont)
                made.instrumentBox.file.refer(file)
                made.instrumentBox.presetIndex.setValue(preset)
                const owner = api.createNoteRegion(
                    {{trackBox: made.trackBox, position: preset * {BAR}, duration: {BAR}}})
                api.createNoteEvent({{owner, position: 0, duration: {BAR}, pitch: 69}})
            }}""")

        (file,) = await studio.render(od, studio.output("sines.wav"))

    assert file.warnings == ()
    assert [pitches(audio(file, start, start + 1)) for start in (0.5, 2.5)] == [[440], [880]]


def test_a_file_cut_anywhere_is_refused(tmp_path):
    store = SoundfontStore(Workspace(tmp_path))
    whole = write_soundfont(tmp_path / "cut.sf2").read_bytes()
    for length in range(0, len(whole), 97):
        (tmp_path / "cut.sf2").write_bytes(whole[:length])
        with pytest.raises(InvalidArgument, match="cannot be used as a soundfont"):
            store.add_file(tmp_path / "cut.sf2")
