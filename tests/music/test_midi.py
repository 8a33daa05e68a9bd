import contextlib
import io
import struct

import mido
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backline_music.midi import Marker, read_midi
from backline_music.midi.general_midi import family_and_sound
from backline_music.notation import Note
from backline_opendaw.sounds.instruments import SOUNDS
from backline_service.errors import InvalidArgument, LimitExceeded, NotFound, RackError

seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
# Tracks are written in hex: a delta, then an event. A quarter is 0x60 ticks.
QUARTER_NOTE = "00 903c64  60 803c00"
C4 = Note(0, 960, 60)


def chunk(name, body):
    return name + struct.pack(">I", len(body)) + body


def smf(*tracks, layout=1, division=0x60):
    header = chunk(b"MThd", struct.pack(">HHH", layout, len(tracks), division))
    return header + b"".join(chunk(b"MTrk", bytes.fromhex(f"{each} 00ff2f00")) for each in tracks)


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "Séance 1.MID"
        path.write_bytes(data)
        return read_midi(path)

    return read


def spans(song):
    return [(note.start, note.length) for part in song.parts for note in part.notes]


def meter_of(song):
    return [(change.bar, str(change.signature)) for change in song.meter.changes]


PLAIN = smf(QUARTER_NOTE)
RMID = b"RMID" + b"DISP\x01\0\0\0x\0" + b"data" + struct.pack("<I", len(PLAIN)) + PLAIN
SAME_NOTE = {
    "type 0": smf(QUARTER_NOTE, layout=0),
    "odd division": smf("00 903c64 07 803c00", division=7),
    "SMPTE": smf("00 903c64 8374 803c00", division=0xE728),
    "velocity 0 under running status": smf("00 903c64 60 3c00"),
    "running status across meta and sysex": smf("00 903c64 20 ff010141 20 f0027df7 20 3c00"),
    "unknown meta with a delta": smf("00 903c64 30 ff600100 30 803c00"),
    "invalid key signature": smf(f"00 ff590240ff {QUARTER_NOTE}"),
    "stray clock byte": smf("00 903c64 30 f8 30 803c00"),
    "stray note-off": smf(f"00 803c00 {QUARTER_NOTE}"),
    "RMID": b"RIFF" + struct.pack("<I", len(RMID)) + RMID,
    "unknown chunk": PLAIN[:14] + chunk(b"XFIH", b"abc") + PLAIN[14:],
    "trailing bytes": PLAIN + b"\x1a" * 50,
    "last byte lost": PLAIN[:-1],
    "no end of track": PLAIN[:14] + chunk(b"MTrk", bytes.fromhex(QUARTER_NOTE)),
}


@pytest.mark.parametrize("case", SAME_NOTE)
def test_the_same_note_however_it_was_written(read, case):
    song = read(SAME_NOTE[case])
    assert [part.notes for part in song.parts] == [(C4,)]
    assert song.tempo.seconds_at(960) == 0.5


def test_type_2_patterns_play_in_turn(read):
    assert spans(read(smf(QUARTER_NOTE, QUARTER_NOTE, layout=2))) == [(0, 960), (960, 960)]


def test_tempo_does_not_move_smpte_time(read):
    song = read(smf("00 ff51030f4240 8768 903c64 8374 803c00", division=0xE728))
    assert (song.tempo.bpm_at(0), spans(song)) == (60, [(960, 480)])


def test_tempo_and_markers_come_from_any_track(read):
    song = read(smf(QUARTER_NOTE, "00 ff5103068a1b 60 ff06024869"))
    assert song.tempo.bpm_at(0) == 140
    assert song.markers == (Marker(960, "Hi"),)


def test_bars_line_up_again_after_a_tempo_below_the_engines_range(read):
    song = read(smf("00 ff51033d0900 60 ff510307a120 8220 903c64 60 803c00"))
    start = song.parts[0].notes[0].start
    assert song.tempo.seconds_at(start) == pytest.approx(4 + 1.5)
    assert song.meter.floor_to_bar(start) == start
    assert "doubled or halved" in song.not_carried[0]


@pytest.mark.parametrize(
    ("track", "meter"),
    [
        ("00 ff580401021808 60 ff580404021808", [(1, "1/4"), (2, "4/4")]),
        ("00 ff580403021808 30 ff580403021808", [(1, "1/8"), (2, "3/4")]),
        ("8440 ff580406031808", [(1, "4/4"), (2, "2/4"), (3, "6/8")]),
        ("00 ff580400021808", [(1, "4/4")]),
    ],
)
def test_pickups_and_meter_changes_off_the_bar_line(read, track, meter):
    song = read(smf(track, QUARTER_NOTE))
    assert (meter_of(song), spans(song)) == (meter, [(0, 960)])


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        ("00 903c64 30 3c64 30 3c00 30 3c00", [(0, 960), (480, 960)]),
        ("00 903c64 60 3c64 00 3c00 60 3c00", [(0, 960), (960, 960)]),
        ("00 903c64 60 3c64 30 3c00 30 3c64 30 3c00", [(0, 960), (960, 480), (1920, 480)]),
        ("00 903c64 60 ff0100", [(0, 960)]),
        ("00 903c64 30 b07b00 30 ff0100", [(0, 480)]),
        ("00 992464 00 2400 60 2464 60 ff0100", [(0, 240), (960, 240)]),
        ("00 b0407f 00 903c64 10 3c00 20 3c64 10 3c00 20 b04000", [(0, 480), (480, 480)]),
    ],
    ids=["overlap", "on before off", "lost off", "hanging", "all off", "drum hits", "pedal"],
)
def test_note_lengths(read, track, expected):
    assert spans(read(smf(track))) == expected


def test_channels_of_one_track_become_parts(read):
    setup = "00 ff0304536f6e67 00 c121 00 b10740 00 b10a00 00 c919"
    song = read(smf(f"{setup} 00 912864 00 992464 60 812800 00 892400", layout=0))
    assert [(p.name, p.sound, p.is_drums, p.volume_db, p.pan) for p in song.parts] == [
        ("Bass", "round bass", False, -11.9, -1),
        ("Drums", "808 kit", True, -4.15, 0),
    ]


@pytest.mark.parametrize(
    ("tracks", "sounds"),
    [
        ([QUARTER_NOTE, "00 c010"], ["organ"]),
        ([f"{QUARTER_NOTE} 00 c030 {QUARTER_NOTE}"], ["electric piano", "strings"]),
        ([f"00 c010 {QUARTER_NOTE}", f"00 c030 {QUARTER_NOTE}"], ["organ", "strings"]),
        ([f"00 c010 {QUARTER_NOTE}", f"00 ff210101 {QUARTER_NOTE}"], ["organ", "electric piano"]),
        ([f"00 b0007f 00 c000 {QUARTER_NOTE}"], ["studio kit"]),
        ([f"00 f00a4110421240111502 18f7 {QUARTER_NOTE}"], ["studio kit"]),
        ([f"00 f00a4110421240007f00 41f7 00 b0007f {QUARTER_NOTE}"], ["electric piano"]),
    ],
    ids=["other track", "mid-song", "shared channel", "ports", "XG", "GS", "GS bank 127"],
)
def test_sounds(read, tracks, sounds):
    assert [part.sound for part in read(smf(*tracks)).parts] == sounds


def test_every_program_has_a_sound_that_exists():
    assert {family_and_sound(program, False)[1] for program in range(128)} <= set(SOUNDS)


def test_names_in_either_encoding_are_kept_and_made_unique(read):
    names = ["Flûte".encode(encoding) for encoding in ("latin-1", "utf-8")]
    song = read(smf(*(f"00 ff03{len(name):02x}{name.hex()} {QUARTER_NOTE}" for name in names)))
    assert [part.name for part in song.parts] == ["Flûte", "Flûte 2"]


def test_what_is_left_behind_is_listed(read):
    assert read(PLAIN).not_carried == ()
    song = read(smf(f"00 d040 00 b05b40 {QUARTER_NOTE}"))
    assert song.not_carried == ("Aftertouch.", "Controllers 91.")


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (b"", "does not begin as a MIDI file"),
        (PLAIN[:10], "inside its header"),
        (PLAIN[:14], "no tracks"),
        (PLAIN[:-6], "cut short"),
        (smf(QUARTER_NOTE, "00 3c64"), "track 2 is damaged"),
        (smf(QUARTER_NOTE, division=0), "time division"),
    ],
)
def test_damaged_files_name_the_cause(read, data, says):
    with pytest.raises(InvalidArgument, match=f"Séance 1.MID.*{says}"):
        read(data)


def test_limits_and_missing_files(read, tmp_path):
    with pytest.raises(LimitExceeded, match="16 MB"):
        read(PLAIN + bytes(16_000_000))
    with pytest.raises(LimitExceeded, match="100,000 notes"):
        read(smf("00 903c64" + "01 3c64" * 100_000))
    with pytest.raises(LimitExceeded, match="10,000 bars"):
        read(smf(f"ffffff7f ff0100 {QUARTER_NOTE}"))
    with pytest.raises(NotFound):
        read_midi(tmp_path / "absent.mid")


@seeded
@given(st.dictionaries(st.integers(0, 56), st.integers(0, 255), max_size=4))
def test_corrupt_bytes_give_playable_notes_or_our_own_error(read, damage):
    data = bytearray(smf("00 ff510307a120 10 ff580403021808", QUARTER_NOTE))
    for position, value in damage.items():
        data[position] = value
    with contextlib.suppress(RackError):
        assert all(start >= 0 and length > 0 for start, length in spans(read(data)))


tempos = st.integers(60_000, 2_000_000) | st.integers(1, 0xFFFFFF)


@seeded
@given(
    division=st.sampled_from([24, 96, 100, 384, 480, 1024, 15360]),
    changes=st.lists(st.tuples(st.integers(0, 700), tempos), max_size=20),
    gaps=st.lists(st.tuples(st.integers(0, 700), st.integers(1, 700)), min_size=1, max_size=20),
)
def test_notes_sound_when_mido_would_play_them(read, division, changes, gaps):
    conductor = [mido.MetaMessage("set_tempo", time=gap, tempo=tempo) for gap, tempo in changes]
    player = [
        mido.Message(kind, note=pitch, time=gap)
        for pitch, pair in enumerate(gaps)
        for kind, gap in zip(("note_on", "note_off"), pair, strict=True)
    ]
    file = mido.MidiFile(ticks_per_beat=division, tracks=[player, conductor])
    saved = io.BytesIO()
    file.save(file=saved)
    song = read(saved.getvalue())
    notes = {note.pitch: note for note in song.parts[0].notes}
    assert len(notes) == len(gaps)
    now = 0
    for message in file:
        now += message.time
        if message.type == "note_on":
            start = notes[message.note].start
            # Within one pulse, and the rounding of tempos to a tenth of a BPM.
            earliest, latest = (song.tempo.seconds_at(start + side) for side in (-1, 1))
            assert earliest - 2e-5 * now <= now <= latest + 2e-5 * now


def test_a_value_past_127_is_read_as_127_and_reported(read):
    song = read(smf(f"00 b007c8 {QUARTER_NOTE}"))
    assert song.parts == read(smf(f"00 b0077f {QUARTER_NOTE}")).parts
    assert song.not_carried == ("Values past 127, which were read as 127.",)


def test_a_name_that_is_not_utf_8_is_reported(read):
    def losses(name):
        return read(smf(f"00 ff03 {len(name):02x} {name.hex()} {QUARTER_NOTE}")).not_carried

    assert "Shift-JIS" in losses("ピアノ".encode("shift_jis"))[0]
    assert losses("ピアノ".encode()) == ()
