from tests.opendaw.daw_client import RATE, TONE_DB, level_db, near


def test_some_tracks_follow_a_list_of_cuts_and_the_rest_stay(song):
    song.tone("Guest", 1000, 4.0)
    song.tone("Music", 200, 4.0)
    song.timeline(markers=[{"at": "3s", "name": "Outro"}])
    before = song.track("Music"), song.read()["markers"]
    cuts = ["2.000s-2.500s", "0.500s-1.000s", "2.250s-3.000s"]
    song.arrange(ops=[{"op": "cut", "tracks": ["guest"], "ranges": cuts}])
    assert (song.track("Music"), song.read()["markers"]) == before
    assert len(song.regions("Guest")) == 3
    guest = song.hear(tracks=["Guest"])
    assert len(guest) == 4 * RATE
    assert level_db(guest, 0, 2.49) == near(TONE_DB, 0.3)
    assert level_db(guest, 2.53) < -90
    assert "ranges" in song.refused("arrange", ops=[{"op": "copy", "ranges": cuts}])["message"]
    missing = song.refused("arrange", ops=[{"op": "cut", "range": "bar 1", "tracks": ["Gust"]}])
    assert missing["nearest"][0] == "Guest"
