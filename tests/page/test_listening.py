"""The listening page in Chromium: sound, waveforms, finding, uploads, jobs and signing in."""

import os
import re
import subprocess
import unicodedata

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.page.hearing import (
    HZ,
    TAP,
    check_comparing,
    check_stems,
    expect_levels,
    off_tone,
    windows,
    write_tone,
)
from tests.page.steps import button, drawn_height, drop, open_tab, position, row_of, search, sign_in
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='ran'>"


def test_two_files_are_compared_in_place_and_stems_are_mixed(page, tmp_path):
    master = search(page, "song", "song master.aiff")
    render, slider = row_of(page, "song.wav"), page.get_by_role("slider")
    expect(render).to_contain_text("2:00 · -20.7 LUFS · 23.0 MB")
    expect(master).to_contain_text("2:00")
    button(render, "Play").click()
    pause = button(render, "Pause")
    assert pause.evaluate("b => b.scrollWidth <= b.clientWidth && b.clientHeight <= 40")
    slider.press("PageUp")
    slider.press("ArrowRight")
    expect(page.locator(".player .time")).to_have_text(re.compile(r"0:3[5-9] / 2:00"))
    expect_levels(page, {HZ: 0.1})

    joining = windows(page, 3000, ["#files li:has(.compare:enabled) .compare"])
    assert max(map(off_tone, joining)) < 0.03
    expect(page.locator(".side[aria-pressed=true]")).to_contain_text(
        "song master.aiff -8.6 LUFS, -12.0 dB"
    )
    assert position(page) > 36
    page.screenshot(path=tmp_path / "compare.png")
    check_comparing(page)

    page.get_by_label("Search").fill("")
    button(page, "stems (3)").click()
    button(page, "Song (3)").click()
    button(page, "Play 3 as stems").click()
    expect(page.locator(".stem")).to_have_count(3)
    check_stems(page)
    page.screenshot(path=tmp_path / "stems.png")


def test_hi_hats_are_drawn_and_alac_plays_and_damage_is_named(page, rack):
    folder = rack.workspace / f"odd {page.is_phone}"
    write_tone(folder / "hats.wav", 2, 0.5, 14_000)
    hats, rate = soundfile.read(folder / "hats.wav")
    soundfile.write(folder / "hats.wav", np.concatenate([0 * hats, hats]), rate)
    (folder / "broken.wav").write_text("not audio")
    source = rack.workspace / "stems/Song/keys.wav"
    command = ["ffmpeg", "-i", source, "-c:a", "alac", folder / "lossless.m4a"]
    subprocess.run(command, check=True, capture_output=True)
    row = search(page, folder.name, "hats.wav")
    expect(row).to_contain_text("0:04")
    heights = [drawn_height(row.locator("canvas"), at) for at in (0.25, 0.75)]
    assert heights == pytest.approx([0, 0.5], abs=0.06)
    expect(row_of(page, "broken.wav")).to_contain_text("is not an audio file")
    row_of(page, "lossless.m4a").locator("canvas").click()
    expect_levels(page, {660: 0.1})
    assert position(page) > 29


def test_any_file_is_found_renamed_trashed_and_restored(page, rack):
    expect(page.locator("#files li")).to_have_count(30)
    button(page, "Show more").click()
    expect(row_of(page, "take 00.wav")).to_be_attached()
    old, new = ("take 01", "Première") if page.is_phone else ("take 02", "Deuxième")
    row = search(page, f"2019 {old.upper()}", f"{old}.wav")
    button(row, "More").click()
    row.get_by_label("New name").fill(new)
    button(row, "Rename").click()
    expect(row).to_have_count(0)
    file = rack.workspace / "archive/2019" / f"{new}.wav"
    content = file.read_bytes()

    row = search(page, new.lower(), file.name)
    button(row, "More").click()
    with page.expect_download() as download:
        button(row, "Download").click()
    assert download.value.path().read_bytes() == content
    button(row, "Move to trash").click()
    expect(page.locator("#count")).to_have_text("Nothing matches.")
    assert not file.exists()
    button(page, "Dismiss").click()
    button(page, "Trash").click()
    button(page.locator("#trash li", has_text=new), "Restore").click()
    eventually(file.exists, "the file to be restored")
    button(page, "Trash").click()
    button(row, "More").click()
    page.route("**/api/library*", lambda route: route.abort())
    file.unlink()
    button(row, "Download").click()
    expect(page.locator("#remark")).to_contain_text("It cannot be downloaded. There is no file")


def test_new_files_neither_stop_the_song_nor_move_the_list(page, rack):
    button(row_of(page, "song.wav"), "Play").click()
    expect_levels(page, {HZ: 0.1})
    first = page.locator("#files li").first.get_attribute("data-key")
    page.requested.clear()
    for _ in range(2):
        page.wait_for_event("response", lambda response: response.url.endswith("api/status"))
    assert not [url for url in page.requested if "api/library" in url]

    flood = rack.workspace / f"flood {page.is_phone}"
    write_tone(flood / "0.wav", 0.05, 0.5, rate=8000)
    for count in range(1, 41):
        os.link(flood / "0.wav", flood / f"{count}.wav")
    expect(page.locator("#news")).to_be_in_viewport()
    assert page.locator("#files li").first.get_attribute("data-key") == first
    page.locator("#news").click()
    expect(row_of(page, "song.wav")).to_have_count(0)
    expect_levels(page, {HZ: 0.1})
    flood.rename(flood.with_name(f".{flood.name}"))


def test_uploads_are_replaced_kept_cancelled_and_guarded(page, rack):
    name = f"{MARKUP} Café {page.is_phone}.wav"
    stored = rack.workspace / "uploads" / unicodedata.normalize("NFD", name)
    stored.parent.mkdir(exist_ok=True)
    stored.write_bytes(b"from a Mac")
    upload = page.locator("#uploads li")
    drop(page, name, b"second")
    button(upload, "Replace").click()
    expect(upload).to_contain_text("The earlier one is in the trash")
    assert stored.read_bytes() == b"second" and not stored.with_name(name).exists()
    button(upload, "Dismiss").click()
    drop(page, stored.name, b"third")
    button(upload, "Keep both").click()
    expect(row_of(page, name.replace(".wav", " 2.wav"))).to_be_attached()
    assert page.locator("img").count() == 0 and page.title() == "Backline"
    button(upload, "Dismiss").click()

    page.route("**/files/uploads/slow*", lambda route: None)
    drop(page, "slow.wav", b"never arrives")
    expect(upload).to_contain_text("uploading")
    with page.expect_event("dialog") as warned:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.evaluate("setTimeout(() => location.reload())")
    assert warned.value.type == "beforeunload"
    button(upload, "Cancel").click()
    expect(upload).to_contain_text("cancelled")
    assert not stored.with_name("slow.wav").exists()


def test_jobs_say_what_became_of_them(page, rack, fog, tmp_path):
    label = f"long {page.is_phone}"
    long_job = rack.call("fog_fill", label=label, hold=True, wait_s=0)["job"]
    (rack.workspace / "notes.txt").write_text("not audio")
    for _ in range(6):
        rack.error("audio_master", files=["notes.txt"])
    rack.call("audio_master", files=["stems/Song/voice.wav", "notes.txt"], lufs=-20)
    page.evaluate("scrollTo(0, document.body.scrollHeight * matchMedia('(hover: none)').matches)")
    open_tab(page, "Jobs: 1 running")
    running, partly, failed = (page.locator("#jobs li").nth(at) for at in range(3))
    expect(running.locator("progress")).to_have_js_property("value", 0.5)
    expect(running).to_be_in_viewport()
    expect(failed.locator(".state.bad")).to_have_text("failed")
    expect(failed.locator(".subject")).to_have_text("notes.txt")
    expect(failed).to_contain_text(re.compile(r"\d:\d\d.* took .*is not an audio file", re.DOTALL))
    expect(partly.locator(".state.bad")).to_have_text("done, but 1 failed")
    expect(partly).to_contain_text("1:00 · -20.0 LUFS")
    button(partly, "Play").click()
    expect(page.locator(".side").first).to_contain_text("voice.wav")
    page.screenshot(path=tmp_path / "jobs.png")

    assert rack.http(rack.read_token).post(f"/api/jobs/{long_job['id']}/cancel").status_code == 403
    button(running, "Cancel").click()
    fog.wait_for(f"cancelled {label}")
    expect(running.locator(".state")).to_have_text("cancelled")

    expect(page.locator("#summary.bad")).to_have_text("Check desk")
    open_tab(page, "Rack")
    expect(page.locator("#backends li", has_text="desk")).to_contain_text("Fix: Start it")
    expect(page.locator("#backends li", has_text="fog").get_by_text("simulated")).to_be_visible()
    expect(page.locator("#calls")).to_contain_text("audio_master")
    expect(page.locator("#calls")).not_to_contain_text("audio_outline")
    page.screenshot(path=tmp_path / "rack.png")


def test_it_recovers_from_an_outage_and_says_when_it_is_read_only(visitor, rack, tmp_path):
    page = visitor
    assert page.goto(rack.home).status == 401
    expect(page.locator("#sign-in code")).to_have_text(
        f"backline token --workspace {rack.workspace}"
    )
    sign_in(page, f"wrong ✓ {page.is_phone}")
    expect(page.get_by_role("alert")).to_have_text("The rack refused that token.")
    assert "song.wav" not in page.content()
    page.context.set_offline(True)
    sign_in(page, rack.read_token)
    expect(page.get_by_role("alert")).to_contain_text("Trying again")
    page.context.set_offline(False)
    expect(page.locator("#read-only")).to_be_visible()
    expect(button(page, "Upload")).to_be_hidden()
    drop(page, "unwanted.wav", b"x")
    expect(page.get_by_role("alert")).to_contain_text("this sign-in is read-only")

    page.context.set_offline(True)
    last = page.locator("#files li").last
    last.scroll_into_view_if_needed()
    button(last, "Play").click()
    expect(page.locator("#outage")).to_be_in_viewport()
    expect(page.locator("#remark")).to_contain_text("The rack does not answer.")
    assert "Failed to fetch" not in page.inner_text("body")
    page.screenshot(path=tmp_path / "outage.png")
    page.context.set_offline(False)
    expect(last.locator(".facts")).to_contain_text("0:00 · ")
    expect(page.locator("#outage")).to_be_hidden()

    page.goto(f"{rack.home}files/renders/song.wav?expires=1&signature=old")
    expect(page.get_by_role("alert")).to_contain_text("This link has expired")


def test_signing_out_reaches_every_tab_even_with_the_rack_down(page, rack):
    assert "#" not in page.url
    second = page.context.new_page()
    second.goto(rack.home)
    button(row_of(second, "song.wav"), "Play").click()
    expect_levels(second, {HZ: 0.1})
    page.context.set_offline(True)
    button(page, "Sign out").click()
    for tab in (page, second):
        expect(tab.get_by_label("Token")).to_be_visible()
        assert "song.wav" not in tab.content() and "Check desk" not in tab.content()
    expect_levels(second, {HZ: 0})
    page.context.set_offline(False)
    drop(second, "late.wav", b"x")
    sign_in(second, rack.token)
    open_tab(page, "Rack")
    button(page.locator("#grants li", has_text="this one"), "Revoke").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert not (rack.workspace / "uploads/late.wav").exists()


def test_the_song_plays_on_through_a_restart_of_the_gateway(browser, rack):
    page = browser.new_page()
    page.add_init_script(TAP)
    page.goto(rack.http().post("/api/links", json={"scope": "read"}).json()["url"])
    button(search(page, "renders", "song.wav"), "Play").click()
    expect_levels(page, {HZ: 0.1})
    rack.child("gateway").kill()
    for _ in range(3):
        page.get_by_role("slider").press("PageUp")
    expect(page.locator(".player .time")).to_have_text(re.compile(r"1:3[4-9] / 2:00"))
    expect_levels(page, {HZ: 0.1})
    page.close()
