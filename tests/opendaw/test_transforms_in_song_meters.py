"""The transform tool counts from the bar lines of the song that it works on."""


def test_the_tool_works_in_the_meters_of_the_song(song):
    song.timeline(meter=[{"sig": "7/8"}, {"at": "2", "sig": "4/4"}])
    song.add("Keys", "keys", notes="2|1.25 C4 1/4; 2|2.25 D4 1/4")
    song.add("Wanted", "keys", notes="2|1.25 C4 1/4; 2|2 D4 1/4")
    song.notes_transform(
        targets=["Keys"], steps=[{"op": "quantize", "grid": "1/4"}], where={"beats": [2.25]}
    )
    assert song.text("Keys") == song.text("Wanted")
