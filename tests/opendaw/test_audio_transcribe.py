import numpy as np
import pytest

from tests.opendaw.audio_signals import (
    HAT,
    KICK,
    OPEN_HAT,
    RATE,
    SNARE,
    backbeat,
    band,
    hit,
    mixed,
    noise,
    save,
    steady_beats,
    tone,
)
from tests.opendaw.generated_songs import (
    beat_error_s,
    generate,
    key_is_right,
    note_f1,
    tempo_is_right,
    timed_notes,
)

# Sixteenths from the start, sixteenths long, and pitch. Some repeat with no gap.
LINE = [(0, 2, 28), (2, 2, 28), (4, 1, 40), (5, 1, 28), (6, 2, 31), (10, 6, 33), (16, 4, 35)]
LINE += [(20, 1, 47), (21, 1, 45), (22, 2, 43), (24, 4, 40), (28, 4, 28)]


def played(line, bpm, transpose=0, **voice):
    step = 15 / bpm
    events = [
        (at * step, tone(pitch + transpose, size * step, **voice)) for at, size, pitch in line
    ]
    return mixed(events, 32 * step + 0.3)


def transcribe(rack, samples, kind, **options):
    name = save(rack, f"to transcribe {kind}.wav", samples)
    return rack.call("audio_transcribe", file=name, kind=kind, **options)


def test_the_score_notices_wrong_late_missing_and_extra_notes():
    truth = [(0, 40), (1, 43)]
    assert note_f1([(0.04, 40), (1, 43)], truth) == 1
    assert note_f1([(0, 52), (1.06, 43)], truth) == 0
    assert (note_f1(truth[:1], truth), note_f1([*truth, (1, 43)], truth)) == (2 / 3, 0.8)


@pytest.mark.parametrize(("transpose", "vibrato"), [(0, 0), (36, 0.4), (48.3, 0)])
def test_a_line_comes_back_as_it_was_played(daw_rack, song, transpose, vibrato):
    samples = played(LINE, 110, transpose, vibrato=vibrato)
    found = transcribe(daw_rack, samples, "melody", bpm=110)
    assert (found["quantize"], found["start_s"], found["confidence"] > 0.7) == ("1/16", 0, True)
    song.add("Line", "sine", notes=found["notes"])
    song.add(
        "Truth",
        "sine",
        notes="\n".join(
            f"{at // 16 + 1}|{at % 16 / 4 + 1} {pitch + int(transpose)} {size}/16"
            for at, size, pitch in LINE
        ),
    )
    without_velocity = (
        [line.split()[:3] for line in song.text(t).splitlines()] for t in ("Line", "Truth")
    )
    assert next(without_velocity) == next(without_velocity)
    assert ("+30 cents" in str(found.get("warnings"))) == (transpose == 48.3)


@pytest.mark.parametrize("kit", ["808 kit", "909 kit", "studio kit"])
def test_drums_are_told_apart(daw_rack, kit):
    hits = [*backbeat(steady_beats(96, 16)), (0.625 * 6.75, KICK), (0.625 * 16, OPEN_HAT)]
    found = transcribe(daw_rack, mixed([(at, hit(drum, kit)) for at, drum in hits], 11), "drums")
    assert (found["bpm"], found["sig"], "grid" in found) == (96, "4/4", True)
    # A snare can hide a hat that is struck with it.
    snares = [at for at, drum in hits if drum == SNARE]

    def plain(notes):
        return [
            (at, d) for at, d in notes if d != HAT or not np.isclose(at, snares, atol=0.02).any()
        ]

    assert note_f1(plain(timed_notes(found)), plain(hits)) == 1


@pytest.mark.parametrize("drum", [KICK, SNARE, HAT])
def test_a_drum_that_is_not_played_is_not_found(daw_rack, drum):
    hits = [(at, hit(drum, "studio kit")) for at in steady_beats(120, 7)]
    found = transcribe(daw_rack, mixed(hits, 4), "drums", bpm=120)
    assert [pitch for _, pitch in timed_notes(found)] == [drum] * 8


def test_chords_give_an_empty_song_its_tempo_and_meter_in_one_undo_step(daw_rack, song):
    waltz = band(steady_beats(132, 24, start=0.4), per_bar=3)
    found = transcribe(daw_rack, waltz, "chords", to_track="Keys", project=song.name)
    assert found["chords"] == "| Am | F | C | G |\n| Am | F | C | G |"
    assert (found["track"], found["range"]) == ("Keys", "bars 1-8")
    assert found["start_s"] == pytest.approx(0.4, abs=0.005)
    timeline = song.timeline()
    assert (timeline["tempo"][0]["bpm"], timeline["meter"][0]["sig"]) == (132, "3/4")
    assert song.text("Keys").count("\n") == 7
    song.history(action="undo")
    assert song.timeline()["tempo"][0]["bpm"] == 120
    assert "Keys" not in str(song.read())


def test_in_a_song_that_has_begun_notes_keep_their_seconds(daw_rack, song):
    song.add("Bass", "round bass", notes="1|1 C2 1/1\n3|1 D2 1/1")
    options = {"to_track": "bass", "at": "3|1", "project": song.name}
    found = transcribe(
        daw_rack, played([(0, 4, 33), (4, 4, 36)], 60)[: 2 * RATE], "melody", **options
    )
    assert (found["bpm"], found["track"]) == (120, "Bass")
    lines = [line.split()[:3] for line in song.text("Bass").splitlines()]
    assert lines == [["1|1", "C2", "1/1"], ["3|1", "A1", "1/2"], ["3|3", "C2", "1/2"]]
    assert "kit" not in str(found.get("warnings"))
    on_the_wrong_track = transcribe(daw_rack, mixed([(0, hit(KICK))], 1), "drums", **options)
    assert "'Bass' is not a kit" in on_the_wrong_track["warnings"][-1]


def test_a_file_with_no_pulse_leaves_an_empty_songs_timing_alone(daw_rack, song):
    song.timeline(tempo=[{"at": "1", "bpm": 60}], meter=[{"at": "1", "sig": "3/4"}])
    samples = mixed([(0, tone(60, 1)), (3, tone(64, 1))], 4)
    found = transcribe(
        daw_rack, samples, "melody", to_track="Tune", project=song.name, quantize="1/4"
    )
    assert "No pulse" in found["warnings"][0]
    assert [line.split()[:2] for line in song.text("Tune").splitlines()] == [
        ["1|1", "C4"],
        ["2|1", "E4"],
    ]
    assert song.timeline()["tempo"][0]["bpm"] == 60


@pytest.mark.parametrize("kind", ["drums", "melody", "chords"])
def test_nothing_is_made_up_or_written_for_audio_without_notes(daw_rack, song, kind):
    before = song.state()
    for samples in (np.zeros((RATE, 2)), noise(0.0001), np.ones(1) / 2):
        found = transcribe(daw_rack, samples, kind, to_track="New", project=song.name)
        assert (found["count"], found["warnings"][-1]) == (0, "Nothing was written to the track.")
    assert song.state() == before
    if kind != "drums":
        assert transcribe(daw_rack, noise(2), kind)["count"] == 0


def test_a_mix_is_flagged_as_no_single_line(daw_rack):
    found = transcribe(daw_rack, band(steady_beats(120, 8)), "melody")
    assert "one note at a time" in str(found["warnings"])


def test_refusals_name_the_cause(daw_rack, song):
    def refused(**options):
        options = {"file": name, "kind": "melody", "project": song.name} | options
        return daw_rack.error("audio_transcribe", **options)["message"]

    name = save(daw_rack, "line.wav", played(LINE, 120))
    song.tracks(items=[{"name": "Tape", "kind": "audio"}])
    assert "only an instrument track" in refused(to_track="Tape")
    assert "1/128" in refused(quantize="tight")
    assert "to_track" in refused(at="2|1")
    assert "NaN" in refused(file=save(daw_rack, "nan.wav", np.full(99, np.nan)))
    assert "20 minutes" in refused(file=save(daw_rack, "gig.wav", np.zeros(1201_000), 1000))


def test_generated_music_is_heard_as_it_was_written(daw_rack):
    song = generate(daw_rack, "funk", seed=5, bars=4)
    (file,) = daw_rack.call("audio_analyze", files=[song.files["mix"]], measures=["beats", "key"])[
        "files"
    ]
    assert tempo_is_right(file["tempo"], song.bpm)
    assert beat_error_s(file["tempo"]["beats_s"], max(song.bpm, file["tempo"]["bpm"])) < 0.02
    assert key_is_right(file["key"], song.key)
    found = daw_rack.call("audio_transcribe", file=song.files["Bass"], kind="melody", bpm=song.bpm)
    assert note_f1(timed_notes(found), song.notes["Bass"]) >= 0.9
