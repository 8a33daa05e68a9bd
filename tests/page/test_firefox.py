"""Playback in Firefox, whose MP3 decoder and audio clock are its own."""

import pytest

from tests.page.firefox import FIREFOX, PULSEAUDIO, firefox
from tests.page.hearing import HZ, TAP, check_comparing, check_stems, expect_levels

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (FIREFOX and PULSEAUDIO), reason="needs Firefox and PulseAudio"),
]


def test_comparing_and_stems_sound_right(rack, tmp_path):
    with firefox(tmp_path) as page:

        def browse(*places):
            for place in places:
                page.click(f"//div[@id='places']/button[starts-with(., '{place}')]")
                page.find(f"//button[@class='step'][last()][.='{place}']")

        page.goto(rack.http().post("/api/links", json={"scope": "read"}).json()["url"])
        page.evaluate(TAP)
        browse("renders")
        page.click("//li[@data-key='renders/song.wav']//button[.='Play']")
        expect_levels(page, {HZ: 0.1})
        browse("All audio", "masters")
        page.click("//li[@data-key='masters/song master.aiff']//button[.='Compare']")
        page.find("//button[contains(@class, 'side')]")
        check_comparing(page)
        browse("All audio", "stems", "Song")
        page.click("//button[.='Play 3 as stems']")
        page.find("//li[contains(@class, 'stem')]")
        check_stems(page)
