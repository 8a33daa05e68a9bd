"""The player in a chat: over stdio, in a frame under the default content policy."""

import re
import shutil
from pathlib import Path

import pytest
from mcp import StdioServerParameters
from mcp.client.extension import advertise
from playwright.sync_api import expect

from backline_service.views import EXTENSION_ID, MIME_TYPE
from tests.page.hearing import TAP, check_comparing, write_tone
from tests.page.steps import button, drag_across
from tests.support.agent import agent_for
from tests.support.browser import DESKTOP, PHONE
from tests.support.rack import BACKLINE, clean_environment
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

VIEWS = [advertise(EXTENSION_ID, {"mimeTypes": [MIME_TYPE]})]
PLAYERS_OWN = {"audio_outline", "audio_piece"}


def over_stdio(*arguments, **options):
    command = StdioServerParameters(
        command=BACKLINE, args=["stdio", *map(str, arguments)], env=clean_environment()
    )
    return agent_for(command, **options)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("chat")


@pytest.fixture(scope="module")
def agent(workspace):
    write_tone(workspace / "tone.wav", 60, 0.1)
    arguments = "--workspace", workspace, "--services", "opendaw,stems"
    with over_stdio(*arguments, mode="legacy", extensions=VIEWS) as connected:
        connected.call("daw_project", action="new", name="Sketch")
        sounds = {"Drums": "909 kit", "Keys": "warm pad"}
        connected.call("daw_tracks", items=[{"name": n, "sound": s} for n, s in sounds.items()])
        grid = "kick x...x...x...x...\nclap ....x.......x..."
        parts = [
            {"target": "Drums", "grid": grid, "repeat": 8},
            {"target": "Keys", "chords": "Am | F | C | G", "repeat": 2},
        ]
        connected.call("daw_notes_write", parts=parts)
        markers = [{"at": "1|1", "name": "Verse"}, {"at": "5|1", "name": "Chorus"}]
        connected.call("daw_timeline", markers=markers)
        connected.call("daw_render", outputs=[{"name": "sketch.wav", "lufs": -20}], tail_s=0)
        yield connected


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def chat(request, browser, agent):
    """Its `view_of` calls a tool as the model would, and gives the frame that is shown for it."""

    def call(name, arguments):
        result = agent.begin(name, **arguments).result()
        assert all(block.type == "text" for block in result.content)
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    def view_of(tool, **arguments):
        uri = agent.tools()[tool].meta["ui"]["resourceUri"]
        (document,) = agent.ask("read_resource", uri).contents
        assert document.mime_type == MIME_TYPE
        shown = {"html": document.text, "input": arguments, "result": call(tool, arguments)}
        page.evaluate("show", {**shown, "theme": "dark" if request.param is PHONE else "light"})
        expect(page.frame_locator("iframe").get_by_role("slider")).to_be_visible()
        return page.frames[-1]

    page, faults = browser.new_page(**request.param), []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.add_init_script(TAP)
    page.expose_function("callTool", lambda asked: call(asked["name"], asked["arguments"]))
    page.goto(Path(__file__).with_name("chat_client.html").as_uri())
    page.view_of = view_of
    yield page
    overflows = page.frames[-1].evaluate("document.documentElement.scrollWidth > innerWidth")
    page.close()
    assert not faults and not overflows


def last_told(chat):
    expect(chat.frames[-1].locator("#selection")).to_contain_text("The agent is told")
    return chat.evaluate("told.at(-1)")


def test_a_render_is_compared_with_the_one_before_and_a_stretch_names_its_bars(
    chat, agent, tmp_path
):
    name = f"{tmp_path.name}.wav"
    agent.call("daw_render", outputs=[{"name": name, "lufs": -20}], tail_s=0)
    outputs = [{"name": name, "lufs": -16}, {"name": "parts", "stems": True}]
    view = chat.view_of("daw_render", outputs=outputs, tail_s=0, wait_s=0)
    expect(view.locator(".side")).to_have_text(
        [re.compile(r"A Before: .* -20\.\d LUFS$"), re.compile(r"B .* -16\.\d LUFS, -[34]\.\d dB")]
    )
    drag_across(chat, view.get_by_role("slider"), 0.28, 0.72)
    told = last_told(chat)
    assert "bars 3-6 · Verse, Chorus" in told["content"][0]["text"]
    assert told["structuredContent"]["project"] == "Sketch"
    chat.screenshot(path=tmp_path / "render.png")

    button(view, "parts").click()
    button(view, "Solo Keys").click()
    button(view, "Chorus").click()
    told = last_told(chat)["structuredContent"]
    assert told["bars"] == ["bars 5-8"] and told["files"] == ["renders/parts/Keys.wav"]
    button(view, "Clear").click()
    eventually(lambda: "Nothing is selected" in str(chat.evaluate("told.at(-1)")))


def test_a_master_is_compared_with_its_source_without_a_gap(chat):
    view = chat.view_of("audio_master", files=["tone.wav"], lufs=-8.65)
    button(view, "Play").click()
    check_comparing(view)


def test_a_split_of_a_recording_has_stems_and_estimated_bars(chat, workspace, tmp_path):
    album = workspace / "album"
    if not album.exists():
        album.mkdir()
        shutil.copy(workspace / "renders/sketch.wav", album / "recording.wav")
    view = chat.view_of("split_stems", file="album", mode="hpss")
    expect(view.locator(".stem .name")).to_have_text(["harmonic", "percussive", "residual"])
    button(view, "Mute harmonic").click()
    drag_across(chat, view.get_by_role("slider"), 0.02, 0.48)
    expect(view.locator("#selection")).to_contain_text(re.compile(r"bars 1-[34]"))
    text = last_told(chat)["content"][0]["text"]
    assert "the stems percussive, residual" in text and "estimates" in text
    chat.screenshot(path=tmp_path / "split.png")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_only_a_client_that_shows_views_is_offered_one(rack, mode):
    def offered(agent):
        tools = agent.tools()
        result = agent.result("audio_master", files=["stems/Song/bass.wav"])
        return (
            {name: tool.meta["ui"] for name, tool in tools.items() if tool.meta},
            PLAYERS_OWN & set(tools),
            [block.type for block in result.content],
        )

    with rack.agent(mode=mode) as plain:
        assert offered(plain) == ({}, set(), ["text", "resource_link"])
    relayed = over_stdio("--url", rack.url, "--token", rack.token, mode=mode, extensions=VIEWS)
    for connecting in (rack.agent(mode=mode, extensions=VIEWS), relayed):
        with connecting as agent:
            marks, own, kinds = offered(agent)
            assert all(marks[name] == {"visibility": ["app"]} for name in PLAYERS_OWN)
            assert own == PLAYERS_OWN and kinds == ["text", "text"]
            assert agent.ask("read_resource", marks["daw_render"]["resourceUri"]).contents
