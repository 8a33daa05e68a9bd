"""A phone on a music stand. Set STAGE_PICTURES to a folder to keep what it showed."""

import os
from pathlib import Path

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from tests.console.practice_desk import practice_desk
from tests.mainstage.stagehand import process_of
from tests.show.stage import counted, put_setlist
from tests.show.tracks import SET, Tape, playback, playing_rack, silence, write_song
from tests.support.browser import PHONE, chromium
from tests.support.ports import free_port
from tests.support.rack import backline
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage-page")
    # A gateway comes back where the page knows it only if its port is fixed.
    port = free_port()
    recording = {"BACKLINE_PLAYER_RECORDING": folder / "tape.f32"}
    with (
        practice_desk() as desk,
        playing_rack(folder / "w", desk, "--port", port, **recording) as rack,
    ):
        yield rack, desk


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def rack(stage, desk):
    put_setlist(stage[0], SET)
    yield stage[0]
    silence(stage[0])


@pytest.fixture
def page(rack, browser):
    printed = backline("connect", "stage", workspace=rack.workspace, check=True)
    assert "█" in printed.stderr and "Only this computer" in printed.stderr
    with browser.new_context(**PHONE) as context:
        opened, errors = context.new_page(), []
        opened.on("pageerror", errors.append)
        opened.goto(printed.stdout.strip())
        expect(opened.locator(".song")).to_have_text("Ready")
        yield opened
    assert errors == []


def picture(page, name):
    if folder := os.environ.get("STAGE_PICTURES"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def tap(page, label):
    """As a player does, and so later than a double tap."""
    page.wait_for_function("() => performance.now() > (window.tappedAt ?? 0) + 600")
    page.get_by_role("button", name=label).tap()
    page.evaluate("window.tappedAt = performance.now()")


def shows(page, **texts):
    for name, text in texts.items():
        expect(page.locator(f".{name}")).to_contain_text(text)


def settled(rack):
    eventually(
        lambda: all(
            s["outcome"] == "observed" for s in rack.call("show_setlist")["last_cue"]["steps"]
        )
    )


def test_a_set_through_a_wrong_cue_and_a_killed_gateway_sends_nothing_twice(rack, desk, page):
    tape, long = Tape(rack.workspace.with_name("tape.f32")), write_song(rack.workspace, "long", 120)
    picture(page, "1-ready")
    with counted(rack, desk) as sent:
        # The second tap comes after the screen has moved on, when only its timing gives it away.
        page.evaluate("""() => new Promise(done => {
            const next = document.querySelector("#next"), second = new MouseEvent("click")
            new MutationObserver(() => done(next.dispatchEvent(second)))
                .observe(document.querySelector(".song"), {childList: true})
            next.click()
            window.tappedAt = performance.now()
        })""")
        shows(page, song="Opener", part="Intro", facts="A minor", notes="Count four", next="Chorus")
        settled(rack)
        tap(page, "Play")
        shows(page, playback="Playing", left="−1:5", part="Chorus", notes="Both hands")
        picture(page, "2-playing")
        take = playback(rack)["take"]
        tap(page, "Play")
        tap(page, "Next")
        shows(page, part="Outro", next="Ballad")

        tap(page, "Next")
        shows(page, song="Café <b>Ballad</b>", playback="Playing Opener")
        picture(page, "3-wrong-cue")
        tap(page, "Back")
        shows(page, song="Opener", part="Outro")
        settled(rack)

        supervisor = psutil.Process(rack.process.pid)
        supervisor.suspend()
        try:
            rack.child("gateway").kill()
            expect(page.locator("#lost")).to_contain_text("No rack")
            expect(page.get_by_role("button", name="Next")).to_be_disabled()
            picture(page, "4-lost")
        finally:
            supervisor.resume()
        expect(page.locator("#lost")).to_be_hidden()
        assert (playback(rack)["take"], playback(rack)["state"]) == (take, "playing")
        sound = tape.sound()
        assert np.array_equal(sound[:, :3], long[: len(sound)]) and not sound[:, 3].any()
        tap(page, "Stop")
        shows(page, playback="Stopped")

        tap(page, "Next")
        shows(page, song="Ballad", facts="72 BPM")
        tap(page, "Play")
        shows(page, playback="Ended")
        rack.call("show_cue", song="Closer")
        shows(page, song="Closer", part="Verse")
        tap(page, "Play")
        shows(page, part="Solo", next="End of the set")
        settled(rack)
        page.set_viewport_size({"width": 1024, "height": 700})
        picture(page, "5-tablet")
    # The ballad was cued twice, by two taps.
    assert sent.midi == ["C0 02", "C0 03", "C0 05", "C0 00", "C0 05", "C0 00", "C0 01", "C0 08"]
    assert sent.writes == {
        "input/11/fader": 2,
        "input/12/fader": 2,
        "input/9/mute": 2,
        "input/8/fader": 1,
    }


def test_its_token_runs_the_show_and_nothing_else(rack, page):
    token = page.evaluate("localStorage.getItem('stage-token')")
    with rack.agent(token=token) as agent, rack.http(token) as http:
        assert agent.tools().keys() - {"rack_status"} == {"show_cue", "show_play", "show_status"}
        assert (
            agent.error("console_set", moves=[{"strip": "Keys", "db": 0}])["outcome"] == "not_sent"
        )
        assert http.get("/files/setlist.yaml").status_code in (401, 403)


def test_a_failed_step_is_in_words_and_the_show_can_go_on_without_its_device(rack, desk, page):
    process_of(rack, "simulator").kill()
    eventually(lambda: not rack.call("rack_status")["ok"])
    tap(page, "Next")
    expect(page.locator("#trouble")).to_contain_text("The change to the patch Organ was not sent")
    expect(page.locator("#devices")).to_contain_text("MainStage FAULT")
    expect(page.locator("#remedy")).to_be_in_viewport()
    picture(page, "6-fault")
    writes = desk.writes
    tap(page, "Go on without the patch")
    shows(page, song="Opener", part="Intro")
    settled(rack)
    assert desk.writes == writes + 1
    (rack.workspace / "setlist.yaml").write_text("songs: [")
    expect(page.locator("#lost")).to_contain_text("not valid YAML")
