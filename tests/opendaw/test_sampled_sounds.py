"""Recorded instruments, the bank that they come from, and MIDI's programs and controllers."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import mido
import numpy as np
import pytest

from backline_music.midi.general_midi import PROGRAM_NAMES
from backline_opendaw.devices.catalog import loose
from backline_opendaw.editing.mixer.sounds import ALL_KITS, ALL_SOUNDS, named_sound
from backline_opendaw.engine import bank
from backline_opendaw.engine.settings import EngineSettings
from backline_opendaw.engine.sf2 import Gen, Sf2File
from backline_service.errors import InvalidArgument
from tests.opendaw import general_midi
from tests.opendaw.daw_client import Song, level_db, near, pitch_hz
from tests.opendaw.general_midi import needs_bank, needs_fluidsynth
from tests.opendaw.soundfont_file import write_soundfont
from tests.support.rack import running_rack

pytestmark = pytest.mark.slow

C4, C5 = 261.63, 523.25


def write_midi(path, *channels):
    """Each channel is a program, and messages that come before and during a C4 of two seconds."""
    file = mido.MidiFile(ticks_per_beat=480)
    for channel, (program, before, midway) in enumerate(channels):
        track = [mido.Message("program_change", program=program), *before]
        track += [mido.Message("note_on", note=60, velocity=100)]
        track += [mido.Message("note_on", note=0, velocity=0, time=960), *midway]
        track += [mido.Message("note_off", note=60, time=960)]
        file.tracks.append(mido.MidiTrack(each.copy(channel=channel) for each in track))
    file.save(path)
    return path.name


def cc(control, value):
    return mido.Message("control_change", control=control, value=value)


def exported(song):
    """Each part's programs, controllers and bends, as second, kind and value."""
    file = mido.MidiFile(song.rack.workspace / song.export(format="midi")["path"])
    found, now = {}, 0
    for each in file:
        now += each.time
        if each.type in ("program_change", "control_change", "pitchwheel"):
            kind = getattr(each, "control", each.type)
            value = next(
                getattr(each, x) for x in ("value", "program", "pitch") if hasattr(each, x)
            )
            found.setdefault(each.channel, []).append((round(now, 2), kind, value))
    return list(found.values())


def test_no_name_has_two_meanings():
    every = [*ALL_SOUNDS, *ALL_KITS]
    names = [loose(x) for each in every for x in (each.name, *getattr(each, "aliases", ()))]
    assert len(names) == len(set(names))
    assert [named_sound(name).program for name in PROGRAM_NAMES] == list(range(128))
    assert (named_sound("piano").name, named_sound("cello").program) == ("electric piano", 42)


@pytest.mark.parametrize(
    ("wanted", "offered"),
    [("ukulele", "nylon guitar"), ("solo violin", "violin"), ("chelo", "cello")],
)
def test_an_unknown_sound_offers_the_nearest_in_meaning(song, wanted, offered):
    assert song.refused("tracks", items=[{"name": "A", "sound": wanted}])["nearest"][0] == offered


@needs_bank
@needs_fluidsynth
def test_programs_sound_as_in_fluidsynth(daw_rack, tmp_path):
    programs = [0, 42, 56, 89]
    ours, theirs = general_midi.ours(daw_rack, programs), general_midi.theirs(tmp_path, programs)
    rows = [
        row for pair in zip(ours, theirs, strict=True) for row in general_midi.differences(*pair)
    ]
    assert general_midi.agreement(rows)[1].all()
    # The comparison can fail: on another program, and on a note that is 17 cents flat.
    wrong = general_midi.agreement([*rows, *general_midi.differences(ours[0], theirs[3])])[1]
    assert not wrong[-9:, 0].all()
    flat = ours[2][(np.arange(len(ours[2])) / 1.01).astype(int)]
    assert general_midi.differences(flat, theirs[2])[0][4] == near(-17, 3)


@needs_bank
def test_a_piano_played_softly_is_quieter_and_darker(song):
    song.add("Keys", "grand piano", notes="1|1 C4 1/2 v30\n2|1 C4 1/2 v120")
    audio = song.hear()
    highs = np.diff(audio, 2, axis=0)
    spans = [level_db(each, 2, 2.5) - level_db(each, 0, 0.5) for each in (audio, highs)]
    assert spans[0] == near(24, 1)
    assert spans[1] > spans[0] + 3


@needs_bank
def test_a_recorded_kit_has_ordinary_pads(song):
    song.add("Drums", "jazz kit", grid="kick x...............\nhat ........x.......")
    song.kit(track="Drums", pads=[{"name": "snare", "sound": "brush kit/snare"}])
    pads = {pad["name"]: pad for pad in song.kit(track="Drums")["pads"]}
    assert (pads["snare"]["sample"], pads["hat"]["choke"]) == ("brush kit/snare", True)
    audio = song.hear()
    assert pitch_hz(audio, 0, 0.2) < 150 < 2000 < pitch_hz(audio, 1, 1.1)


@needs_bank
def test_midi_programs_and_controllers_are_played_and_come_back(song):
    bend_range = [cc(101, 0), cc(100, 0), cc(6, 12)]
    file = write_midi(
        song.rack.workspace / "expressive.mid",
        (79, [*bend_range, cc(10, 16)], [mido.Message("pitchwheel", pitch=8191)]),
        (80, [], [cc(11, 64), cc(1, 127)]),
        (80, [], [cc(7, 50)]),
        (29, [], [cc(10, 0)]),
    )

    reply = song.import_(files=[file])

    assert "warnings" not in reply
    assert reply["tracks"][3]["sound"] == "overdriven guitar"
    stems = song.render(outputs=[{"stems": True, "bits": 32}], tail_s=0)["outputs"]
    bent, softened, faded, panned = map(song.frames, stems)
    assert [pitch_hz(bent, 0.2, 0.9), pitch_hz(bent, 1.1, 1.9)] == [near(C4, 3), near(C5, 6)]
    for audio in (softened, faded):
        assert level_db(audio, 1.2, 1.9) == near(level_db(audio, 0.3, 0.9) - 12, 1.5)
    assert level_db(panned[:, ::-1], 1.2, 1.9) < -100 < level_db(panned[:, ::-1], 0.2, 0.9)
    first, second, third, fourth = map(set, exported(song))
    assert {(0, "program_change", 79), (0, 10, 16), (0, 6, 12), (1, "pitchwheel", 8191)} <= first
    assert {(0, 11, 127), (1, 11, 64), (1, 1, 127)} <= second
    assert {(0, 7, 100), (1, 7, 50)} <= third
    assert {(0, "program_change", 29), (1, 10, 0)} <= fourth


def test_a_bend_is_written_on_a_synthesizer_and_warned_of_where_it_is_not_heard(song):
    song.add("Lead", "sine", notes="C4 1/1")
    points = [{"at": "1|2", "value": 0}, {"at": "1|3", "value": 12}]
    assert "warnings" not in song.automate(lanes=[{"address": "Lead/bend", "points": points}])
    audio = song.hear()
    assert [pitch_hz(audio, 0, 0.5), pitch_hz(audio, 1.1, 1.9)] == [near(C4, 1), near(C5, 1)]
    lane = {"address": "Lead/bend", "mode": "read", "points": [{"at": "1|2.5"}]}
    assert song.automate(lanes=[lane])["lanes"][0]["points"][0]["value"] == near(6)
    song.add("Drums", "808 kit")
    assert "ignores it" in song.params(set={"Drums/pitch bend": 2})["warnings"][0]


def test_without_a_bank_synthesized_sounds_stand_in_and_programs_are_kept(tmp_path):
    env = {"BACKLINE_SOUND_BANK": "none"}
    with running_rack(tmp_path / "workspace", services="opendaw", env=env) as rack:
        song, programs = Song(rack), [0, 42, 65, 46]
        file = write_midi(rack.workspace / "four.mid", *((each, [], []) for each in programs))
        reply = song.import_(files=[file])
        assert reply["tracks"][1]["sound"] == "strings"
        assert "BACKLINE_SOUND_BANK is none" in reply["warnings"][0]
        assert [part[0][2] for part in exported(song)] == programs
        assert level_db(song.hear()) > -50


@pytest.mark.parametrize("served", ["right", "wrong", "absent"])
def test_the_bank_is_downloaded_once_and_only_with_its_hash(tmp_path, monkeypatch, served):
    font = write_soundfont(tmp_path / "right").read_bytes()
    (tmp_path / "wrong").write_bytes(font[:-1])
    monkeypatch.setattr(bank, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr(bank, "SHA256", hashlib.sha256(font).hexdigest())
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{served}"
        sounds = bank.SoundBank(EngineSettings(cache_home=tmp_path / "cache", sound_bank_url=url))
        first, second = sounds.file(), sounds.file()
    assert first == second
    if served == "right":
        assert first.read_bytes() == font
    else:
        assert {"wrong": "SHA-256", "absent": "404"}[served] in sounds.absence
        assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


def test_a_preset_adds_to_its_instrument_and_a_damaged_one_is_refused_or_harmless(tmp_path):
    whole = write_soundfont(tmp_path / "sines.sf2").read_bytes()
    (zone,) = Sf2File(tmp_path / "sines.sf2").zones(1)
    assert [zone.generators[x] for x in (Gen.COARSE_TUNE, Gen.MODES, Gen.ROOT_KEY)] == [12, 1, 69]
    random = np.random.default_rng(3)
    for attempt in range(300):
        damaged = bytearray(whole)
        damaged[random.integers(whole.index(b"pdta"), len(whole))] = random.integers(256)
        (path := tmp_path / f"{attempt}.sf2").write_bytes(damaged)
        try:
            zones = (file := Sf2File(path)).zones(attempt % 2)
        except InvalidArgument:
            continue
        assert all(0 <= each.start < each.end <= len(file.pcm) for each in zones)
