"""A connection's reply limit: each page fits and has the reply's shape, and none loses anything."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import MCPError

from backline_gateway.reply_limit import RESTS_KEPT, Pager, as_text
from backline_service.errors import NotFound
from tests.support.rack import backline

LIMIT = 4000


def pages_of(agent, tool, **arguments):
    pages = [agent.call(tool, **arguments)]
    while "limited" in pages[-1]:
        following = pages[-1]["limited"]["for_the_rest"]
        pages.append(agent.call(following["tool"], **following["arguments"]))
    return pages


def test_long_notes_come_in_whole_lines_and_the_rest_follows(rack):
    bars = "".join(f"{bar}|1 C4 1/4; É4 1/4\n" for bar in range(1, 400))
    tracks = [{"track": name, "notes": bars} for name in ("Drums", "Bass", "Keys")]
    raw = {"tracks": tracks, "warnings": ["Keys is muted."]}

    with rack.agent(f"?reply_limit={LIMIT}") as agent:
        pages = pages_of(agent, "fog_echo", density=1, raw=raw)

    assert max(len(as_text(page)) for page in pages) <= LIMIT
    assert pages[0]["raw"]["warnings"] == ["Keys is muted."]
    cut_text, cut_list = pages[0]["limited"]["left_out"]
    assert cut_text.startswith("raw.tracks[0].notes: ") and "more characters, from '1" in cut_text
    assert cut_list == "raw.tracks: 2 more entries (Bass, Keys)"
    pieces = [track for page in pages for track in page["raw"]["tracks"]]
    assert all(piece["notes"].endswith("\n") for piece in pieces)
    for name in ("Drums", "Bass", "Keys"):
        assert "".join(each["notes"] for each in pieces if each["track"] == name) == bars
    assert rack.call("fog_echo", density=1, raw=raw)["raw"] == raw


def test_a_long_write_is_sent_once_and_its_rest_can_be_read(rack, fog):
    label = "limited " * 1000
    with rack.agent(f"?reply_limit={LIMIT}") as agent:
        pages = pages_of(agent, "fog_burst", label=label)

    assert len(pages) > 1 and "".join(page["label"] for page in pages) == label
    assert fog.count(f"began {label}") == 1


def test_the_option_limits_a_command_and_names_the_arguments_that_narrow(rack):
    (rack.workspace / "many").mkdir()
    for number in range(100):
        (rack.workspace / "many" / f"take {number}.wav").touch()

    def call(arguments):
        command = ["call", "rack_files", json.dumps(arguments), "--reply-limit", LIMIT]
        return json.loads(backline(*command, workspace=rack.workspace).stdout)

    first = call({"path": "many"})
    second = call(first["limited"]["for_the_rest"]["arguments"])

    assert first["limited"]["or_ask_for_less_with"] == ["path", "query", "limit"]
    assert first["total"] == second["total"] == 100
    assert not {x["path"] for x in first["files"]} & {x["path"] for x in second["files"]}


@pytest.mark.parametrize("limit", ["12", "-1", "lots"])
def test_a_limit_that_cannot_be_used_is_refused(rack, limit):
    with rack.agent(f"?reply_limit={limit}") as agent, pytest.raises(MCPError, match="4000 up"):
        agent.tools()


def test_only_the_newest_rests_are_kept(tmp_path):
    pager = Pager(tmp_path)
    pages = [pager.first_page({"text": "x" * 5000}, LIMIT, ()) for _ in range(RESTS_KEPT + 8)]

    assert len(list(tmp_path.iterdir())) == RESTS_KEPT
    assert pager.rest(**pages[-1]["limited"]["for_the_rest"]["arguments"])["text"]
    for gone in (pages[0]["limited"]["for_the_rest"]["arguments"]["more"], "../token"):
        with pytest.raises(NotFound, match="do not repeat a write"):
            pager.rest(gone)


# Marked by a character that nothing else holds, so that they can be counted across pages.
long_texts = st.builds(
    lambda piece, times: f"♯{piece}" * times,
    st.text('a \n"\x01', max_size=9),
    st.integers(200, 900),
)
documents = st.recursive(
    long_texts | st.integers() | st.none() | st.text("ab", max_size=5),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.text("abc", max_size=3), inner, max_size=5)
        | st.integers(0, 2000).map(lambda count: {f"k{n}": ["♯"] for n in range(count)})
    ),
    max_leaves=12,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(document=documents)
def test_every_page_fits_and_together_they_hold_everything(tmp_path_factory, document):
    pager = Pager(tmp_path_factory.mktemp("rests"))
    content, seen = {"body": document}, 0
    while content:
        page = pager.first_page(content, LIMIT, ("range",))
        assert len(as_text(page)) <= LIMIT
        notice = page.pop("limited", None)
        seen += as_text(page).count("♯")
        content = notice and pager.rest(**notice["for_the_rest"]["arguments"])
        assert not notice or notice["left_out"]

    assert seen == as_text(document).count("♯")
