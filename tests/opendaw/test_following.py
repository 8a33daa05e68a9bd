import numpy as np
import pytest
import soundfile

from backline_music.notation import parse_notes
from tests.opendaw.audio_signals import RATE, band, noise, save, steady_beats
from tests.opendaw.performances import TUNE, drifting_beats, hummed, metronome, phrases

pytestmark = pytest.mark.slow

BEATS = drifting_beats(88, 98, 32, start=1.3)


@pytest.fixture(scope="module")
def memo(daw_rack):
    """The file, and the times of the notes that open its eight bars."""
    samples, starts = hummed(TUNE, BEATS)
    return save(daw_rack, "memo.wav", samples), starts[[at % 4 == 0 for at, *_ in TUNE]]


def follow(rack, song, **item):
    return rack.call("daw_audio", project=song.name, items=[item])


def transcribe(rack, song, file, **options):
    options = {"kind": "melody", "to_track": "Tune", "project": song.name} | options
    return rack.call("audio_transcribe", file=file, **options)


def rendered_attacks(rack, song, track, gap_s=0.2):
    outputs = [{"name": f"{song.name} {track}.wav", "tracks": [track]}]
    reply = rack.finished("daw_render", project=song.name, outputs=outputs, tail_s=0)
    samples, rate = soundfile.read(rack.workspace / reply["outputs"][0]["path"])
    level = np.abs(samples).max(axis=1)
    loud = np.flatnonzero(level > 0.2 * level.max())
    return loud[np.diff(loud, prepend=-rate) > gap_s * rate] / rate


def written(song):
    return [(round(n.start / 480) / 2, n.pitch) for n in parse_notes(song.text("Tune")).notes]


def test_a_voice_memo_becomes_an_arrangement_in_four_calls(daw_rack, song, memo):
    file, sung = memo
    placed = follow(daw_rack, song, file=file, follow="song")
    transcribe(daw_rack, song, file)
    parts = [{"kind": "band", "style": "pop"}]
    (made,) = daw_rack.call("daw_generate", project=song.name, parts=parts, seed=1)["parts"]
    drums = rendered_attacks(daw_rack, song, "Drums", gap_s=0.05)

    heard = sung - placed["regions"][0]["offset"]
    assert np.abs(drums - heard[:, np.newaxis]).min(axis=1).max() < 0.05
    assert made["key"] == "G major"
    bars = [bar.split() for bar in made["chords"].split("|") if bar.strip()]
    assert (bars[2][0][0] in "CA", bars[6][-1][0], bars[7]) == (True, "D", ["G"])


def test_the_song_takes_a_memos_tempo_and_its_notes_land_on_the_beats(daw_rack, song, memo):
    file, sung = memo
    before = song.state()
    reply = follow(daw_rack, song, file=file, follow="song")
    (followed,), (region,) = reply["followed"], reply["regions"]
    assert (followed["meter"], followed["steady"]) == ("4/4", False)
    assert (followed["first_downbeat"], followed["range"]) == ("1|1", "bars 1-8")
    assert region["offset"] == pytest.approx(sung[0], abs=0.05)
    bpms = [point["bpm"] for point in song.timeline()["tempo"]]
    assert (bpms[0], bpms[-1]) == pytest.approx((89, 97), abs=3)
    found = transcribe(daw_rack, song, file)
    assert written(song) == [(at, pitch) for at, _, pitch in TUNE]
    assert "follow" not in str(found.get("warnings"))
    song.history(action="undo", steps=2)
    assert song.state() == before


def test_notes_land_where_warped_audio_sounds(daw_rack, song, memo):
    file, _ = memo
    song.timeline(tempo=[{"at": "1", "bpm": 104}])
    follow(daw_rack, song, file=file, follow="audio", at="3|1")
    assert transcribe(daw_rack, song, file)["range"] == "bars 3-10"
    assert written(song) == [(at + 8, pitch) for at, _, pitch in TUNE]
    assert [point["bpm"] for point in song.timeline()["tempo"]] == [104]


def test_a_tempo_that_disagrees_is_a_warning_whose_fix_works(daw_rack, song, memo):
    file, _ = memo
    follow(daw_rack, song, file=file, track="Memo")
    found = transcribe(daw_rack, song, file)
    assert found["confidence"] < 0.6
    assert any("93 BPM" in each and "follow: song" in each for each in found["warnings"])
    song.history(action="undo")
    follow(daw_rack, song, region="Memo/memo", follow="song")
    assert transcribe(daw_rack, song, file)["confidence"] > 0.7
    assert written(song) == [(at, pitch) for at, _, pitch in TUNE]


@pytest.mark.parametrize(("way", "bpm"), [("song", 132), ("audio", 120)])
def test_a_pickup_gets_a_bar_of_its_own_and_is_heard_on_the_grid(daw_rack, song, way, bpm):
    beats = steady_beats(132, 15) if way == "song" else drifting_beats(126, 138, 15)
    samples = np.append(np.zeros(RATE // 2), metronome(beats, 3)[round(beats[2] * RATE) :])
    song.timeline(meter=[{"at": "1", "sig": "3/4" if way == "audio" else "4/4"}])
    item = {"file": save(daw_rack, "waltz.wav", samples), "track": "Click", "follow": way}
    reply = follow(daw_rack, song, **item, **({"stretch": "repitch"} if way == "audio" else {}))
    assert (reply["followed"][0]["first_downbeat"], reply["followed"][0]["meter"]) == ("2|1", "3/4")
    timeline = song.timeline()
    assert (timeline["meter"][0]["sig"], [at["bpm"] for at in timeline["tempo"]]) == ("3/4", [bpm])
    expected = np.arange(2, 15) * 60 / bpm
    assert rendered_attacks(daw_rack, song, "Click") == pytest.approx(expected, abs=0.02)


def test_a_short_bar_gets_its_own_meter_and_a_warning_whose_fix_works(daw_rack, song):
    file = save(daw_rack, "short bar.wav", phrases(80, 2, 80))
    (warning,) = follow(daw_rack, song, file=file, follow="song")["warnings"]
    meters = [(each["at"], each["sig"]) for each in song.timeline()["meter"]]
    assert meters == [("1|1", "4/4"), ("21|1", "2/4"), ("22|1", "4/4")]
    assert "Bar(s) 21 were heard as cut short" in warning and "downbeat_s" in warning
    daw_rack.call("daw_history", project=song.name, action="undo")
    even = {"meter": "4/4", "downbeat_s": 0}
    assert "warnings" not in follow(daw_rack, song, file=file, follow="song", **even)
    assert [each["sig"] for each in song.timeline()["meter"]] == ["4/4"]


def test_what_the_caller_knows_settles_the_bars(daw_rack, song):
    file = save(daw_rack, "band.wav", band(steady_beats(120, 24)))
    known = {"meter": "6/8", "source_bpm": 60, "downbeat_s": 1.0}
    (followed,) = follow(daw_rack, song, file=file, follow="song", **known)["followed"]
    assert (followed["meter"], followed["first_downbeat"]) == ("6/8", "2|1")
    bpms = followed["bpm"], song.timeline()["tempo"][0]["bpm"]
    assert bpms == pytest.approx((60, 90), rel=0.001)


def test_refusals_name_the_cause_and_change_nothing(daw_rack, song, memo):
    def refused(**item):
        items = [{"file": memo[0], "follow": "song"} | item]
        return daw_rack.error("daw_audio", project=song.name, items=items)["message"]

    before = song.state()
    assert "No pulse" in refused(file=save(daw_rack, "hiss.wav", noise(6)))
    assert "one of follow" in refused(fit="4bars")
    assert "Reverse it first" in refused(reverse=True)
    assert "plays as it is" in refused(stretch="smooth")
    assert "signature" in refused(meter="waltz")
    assert "downbeat_s" in refused(downbeat_s=99)
    items = [{"file": memo[0], "meter": "3/4"}]
    assert "follow" in daw_rack.error("daw_audio", project=song.name, items=items)["message"]
    assert song.state() == before
