from backline_music.notation import MeterMap, format_notes
from tests.music.test_harmonizing import TUNE


def test_charts_for_a_tune_can_be_played_and_a_band_follows_it(song):
    song.add("Tune", "sine", notes=format_notes(TUNE, MeterMap()))
    found = song.theory(ask="harmonize")
    assert (found["key"], found["numerals"][-5:]) == ("G major", "V | I")
    assert len({each["chords"] for each in found["suggestions"]}) >= 3

    def generated(seed):
        parts = [{"kind": "chords", "style": "pop", "target": "Keys", "bars": 8}]
        reply = song.rack.call("daw_generate", project=song.name, parts=parts, seed=seed)
        return reply["parts"][0]["chords"]

    charts = {generated(seed) for seed in range(1, 5)}
    assert len(charts) > 1
    assert all(chart.endswith("D | G") for chart in charts)
    assert "target" in song.rack.error("daw_theory", project=song.name, ask="harmonize")["message"]
    song.write("Keys", chords=song.theory(ask="harmonize", target="Tune")["chords"])
    refusal = song.rack.error("daw_theory", project=song.name, ask="harmonize", chords="C G")
    assert "reharmonize" in refusal["message"]
