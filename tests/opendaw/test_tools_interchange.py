"""Projects out to MIDI, bundles and DAWproject, and back."""

import base64
import random
from xml.etree import ElementTree
from zipfile import ZipFile

import mido
import numpy as np
import pytest

from backline_music.midi import MidiPart, MidiSong, read_midi, write_midi
from backline_music.notation import (
    MAX_PULSE,
    MeterChange,
    MeterMap,
    Note,
    Signature,
    Span,
    TempoChange,
    TempoMap,
    in_time_order,
)
from tests.opendaw.daw_client import OD_FILES, Song, during, needs_od_files, write_tone
from tests.opendaw.engine_studio import level_db, open_studio, pitches
from tests.opendaw.soundfont_file import write_soundfont

PLAYED = ("Drums", "Kéys & <Co>")


@pytest.fixture(scope="module")
def band(daw_rack):
    song = Song(daw_rack)
    song.timeline(
        tempo=[{"at": "1", "bpm": 150}, {"at": "2", "bpm": 200}],
        meter=[{"at": "2", "sig": "3/4"}],
        markers=[{"at": "2", "name": "Refrão"}],
    )
    song.kit(track="Drums", pads=[{"name": x, "sound": "808 kit"} for x in ("kick", "snare")])
    song.write("Drums", grid="kick x...x...x...x...\nsnare ....X.......o...")
    song.add(PLAYED[1], "organ", notes="1|1 C4+E4 1/2 v90\n1|3 A4 1/8t v30 B4 C5\n2|1 G3 1/2.")
    tone = write_tone(daw_rack.workspace / "interchange.wav", 1000)
    song.audio(items=[{"file": tone, "track": "Tone", "at": "1|2", "offset": 0.25, "gain_db": -6}])
    song.tracks(items=[{"name": name, "kind": "bus"} for name in ("Group", "Echo")])
    song.devices(ops=[{"track": "Echo", "op": "add", "type": "Delay"}])
    song.route(
        items=[
            {"from": "Drums", "to": "Group"},
            {"from": "Tone", "to": "Echo", "kind": "send", "db": -9},
        ]
    )
    song.mix(items=[{"track": "Group", "db": -4, "pan": 0.5}, {"track": "master", "db": -2}])
    points = [{"at": "1", "value": -1}, {"at": "2", "value": 1}]
    song.automate(lanes=[{"address": "Tone/pan", "points": points}])
    return song


@pytest.fixture(scope="module")
def original(band):
    return band.hear()


def reopened(band, exported):
    copy = Song(band.rack, action="open", path=exported["path"])
    assert [copy.text(name) for name in PLAYED] == [band.text(name) for name in PLAYED]
    return copy


@pytest.mark.parametrize("format", ["bundle", "dawproject"])
def test_a_project_comes_back_with_every_note_and_sounds_the_same(band, original, format):
    exported = band.export(format=format)

    copy = reopened(band, exported)

    assert exported["notes"] == 12 and "warnings" not in copy.opened
    assert (
        copy.opened["tracks"]
        == band.rack.call("daw_project", action="save", project=band.name)["tracks"]
    )
    assert level_db(original) > -40 and np.abs(copy.hear() - original).max() < 1e-5


@pytest.mark.anyio
async def test_the_apps_own_reader_opens_a_bundle_and_loads_its_samples(band, tmp_path):
    bundle = band.rack.workspace / band.export(path="for the app.odb")["path"]
    script = """async text => {
        const {buffer} = Uint8Array.from(atob(text), character => character.charCodeAt(0))
        const {project, meta} = await DAW_ProjectBundle.decode(DAW_env, buffer)
        const named = name => project.boxGraph.boxes().filter(box => box.name === name)
        const samples = {}
        for (const {address} of named("AudioFileBox")) {
            const [audio, peaks, {name}] = await DAW_SampleStorage.get().load(address.uuid)
            samples[name] = [audio.numberOfFrames, peaks.numFrames, audio.frames[0][12]]
        }
        return [meta.name, named("NoteEventBox").length, samples]
    }"""

    async with open_studio(tmp_path) as studio:
        text = base64.b64encode(bundle.read_bytes()).decode()
        name, notes, samples = await studio.bridge.evaluate(script, text)

    assert (name, notes) == (band.name, 12) and len(samples) > 2
    assert samples["interchange"] == pytest.approx([48_000, 48_000, 0.25], abs=1e-3)


def test_a_bundles_samples_get_ids_from_their_audio_even_when_two_are_alike(song):
    folder = song.rack.workspace
    for hz in (300, 500):
        song.audio(items=[{"file": write_tone(folder / f"{hz}.wav", hz), "track": str(hz)}])
    write_tone(folder / "700.wav", 700)
    with (
        ZipFile(folder / song.export(format="bundle")["path"]) as ours,
        ZipFile(folder / "theirs.odb", "w") as theirs,
    ):
        for name in ours.namelist():
            theirs.writestr(
                name,
                (folder / "700.wav").read_bytes() if name.endswith(".wav") else ours.read(name),
            )

    copy = Song(song.rack, action="open", path="theirs.odb")

    assert pitches(copy.hear()) == [700] and level_db(copy.hear()) == pytest.approx(-9, abs=0.1)
    assert pitches(song.hear()) == [300, 500]


def test_midi_keeps_every_note_and_the_timeline_and_lists_the_rest(band):
    exported = band.export(path="song.mid")

    copy = reopened(band, exported)

    assert mido.MidiFile(band.rack.workspace / exported["path"]).length == pytest.approx(1.6 + 0.9)
    assert [copy.read()[key] for key in ("tempo", "meter", "markers")] == [
        band.read()[key] for key in ("tempo", "meter", "markers")
    ]
    assert {"Audio: 'Tone'.", "Automation: 'Tone'."} <= set(exported["not_carried"])


def test_midi_takes_tracks_and_a_range(band):
    exported = band.export(format="midi", path="parts/late", tracks=[PLAYED[1]], range="bar 2")

    midi = read_midi(band.rack.workspace / "parts/late.mid")
    assert (exported["tracks"], exported["notes"]) == ([PLAYED[1]], 1)
    assert midi.parts[0].notes == (Note(0, 2880, 55, 30),)
    assert (midi.tempo.bpm_at(0), str(midi.meter.signature_of(1))) == (200, "3/4")


@pytest.mark.parametrize("seed", range(10))
def test_random_songs_survive_a_midi_file(tmp_path, seed):
    pick = random.Random(seed)

    def part(index):
        notes, ends = [], {}
        for pitch in pick.choices(range(36, 44), k=30):
            notes.append(
                Note(
                    ends.get(pitch, 0) + pick.choice([0, 7, 320]),
                    pick.randint(1, 2000),
                    pitch,
                    pick.randint(1, 127),
                )
            )
            ends[pitch] = notes[-1].end
        return MidiPart(
            f"Pärt {index} 日本",
            in_time_order(notes),
            pick.randrange(128),
            index % 7 == 0,
            0,
            0,
            "",
        )

    tempo = TempoMap(
        TempoChange(at * 1600, pick.uniform(40, 300), pick.random() < 0.5) for at in range(5)
    )
    meter = MeterMap([MeterChange(3, Signature(pick.randint(1, 15), 8))])
    song = MidiSong(tempo, meter, (), tuple(map(part, range(pick.choice([1, 40])))), ())

    write_midi(tmp_path / "song.mid", "Song", song, Span(0, MAX_PULSE))

    read = read_midi(tmp_path / "song.mid")
    assert [(x.name, x.notes, x.is_drums, x.program) for x in read.parts] == [
        (x.name, x.notes, x.is_drums, x.program) for x in song.parts
    ]
    assert read.meter.changes == meter.changes and read.not_carried == ()
    assert read.tempo.seconds_at(9000) == pytest.approx(tempo.seconds_at(9000), abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "Give a format"),
        ({"path": "song.wav"}, "daw_render"),
        ({"path": "song.mid", "format": "bundle"}, "cannot be a bundle"),
        ({"format": "bundle", "range": "bar 1"}, "whole project"),
        ({"format": "midi", "tracks": ["Tone"]}, "no notes"),
        ({"format": "midi", "tracks": ["Drum"]}, "no track"),
        ({"path": "../song.mid"}, "outside the workspace"),
        ({"path": "projects/any/project.od"}, "own folder"),
    ],
)
def test_an_impossible_export_is_refused(band, arguments, words):
    assert words in band.rack.error("daw_export", project=band.name, **arguments)["message"]


@needs_od_files
def test_bitwigs_notes_import_and_sound(song):
    with ZipFile(OD_FILES / "note-regions.dawproject") as file:
        written = ElementTree.fromstring(file.read("project.xml")).findall("Arrangement//Note")

    reply = song.import_(files=[str(OD_FILES / "note-regions.dawproject")])

    names = [track["name"] for track in reply["tracks"] if track["kind"] == "instrument"]
    midi = read_midi(song.rack.workspace / song.export(format="midi", tracks=names)["path"])
    assert {note.pitch for part in midi.parts for note in part.notes} == {
        int(x.get("key")) for x in written
    }
    assert reply["bpm"] == 110 and level_db(song.hear()) > -45
    song.history(action="undo")
    assert [track["name"] for track in song.read()["tracks"]] == ["master"]


@needs_od_files
def test_bitwigs_looped_audio_opens_and_sounds(daw_rack):
    song = Song(daw_rack, action="open", path=str(OD_FILES / "audio-regions.dawproject"))

    frames = song.hear()

    assert len(frames) / 48_000 == pytest.approx(8 * 60 / 110, abs=0.001)
    # openDAW's own import of this file measures the same.
    assert level_db(during(frames, 0, 4)) == pytest.approx(-17.29, abs=0.1)
    # The engine starts a region on a whole frame, so a pass can be one frame out.
    first, fourth = during(frames, 0.1, 0.9), during(frames, 3.1, 4)
    assert (
        min(np.abs(first - np.roll(fourth, by, 0)[: len(first)])[1:].max() for by in (-1, 0, 1))
        < 1e-3
    )


@pytest.mark.parametrize("format", ["bundle", "dawproject"])
def test_a_soundfont_travels_with_the_project(song, format):
    font = write_soundfont(song.rack.workspace / "Travelling.sf2")
    song.kit(track="Sines", soundfont=font.name, program="Octave")
    song.write("Sines", notes="A4 1/1")
    exported = song.export(format=format)
    (stored,) = (
        x
        for x in song.rack.workspace.glob(".backline/soundfonts/*/*")
        if x.read_bytes() == font.read_bytes()
    )
    stored.unlink()
    assert "'Travelling'" in song.export(format="od")["not_carried"][0]

    copy = Song(song.rack, action="open", path=exported["path"])

    assert pitches(during(copy.hear(), 0.5, 1.5)) == [880]
