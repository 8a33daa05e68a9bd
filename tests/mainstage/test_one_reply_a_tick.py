"""A profile that answers one waiting request each time it is asked, as MainStage MCP's does."""

import shlex

from backline_mainstage.profile.source import ProfileOptions, profile_source
from tests.mainstage.stagehand import process_of, simulator_midi
from tests.support.rack import running_rack
from tests.support.waiting import eventually


def one_reply_a_tick():
    source = profile_source(ProfileOptions()).decode()
    for ours, theirs in [
        ("ipairs(session.requests)", "ipairs({ (table.remove(session.requests, 1)) })"),
        ("    session.requests = {}\n", ""),
    ]:
        assert source.count(ours) == 1
        source = source.replace(ours, theirs)
    return source


def test_refreshes_that_timed_out_do_not_leave_every_later_call_behind(tmp_path):
    profile = tmp_path / "config.lua"
    profile.write_text(one_reply_a_tick())
    variables = {
        "BACKLINE_MAINSTAGE_SIMULATOR": shlex.join(["--profile", str(profile)]),
        "BACKLINE_MAINSTAGE_TIMEOUT_S": 1,
    }
    with running_rack(tmp_path / "ws", "--simulate", services="mainstage", env=variables) as rack:

        def answers():
            return not rack.result("mainstage_refresh").is_error

        eventually(answers, "the simulator")
        simulator = process_of(rack, "simulator")
        simulator.suspend()
        try:
            assert [rack.error("mainstage_refresh")["code"] for _ in range(3)] == ["timeout"] * 3
        finally:
            simulator.resume()
        eventually(answers, "an answer", patience_s=20)
        selected = rack.call("mainstage_select_patch", name="Organ")
        assert (selected["observed"], selected["previous"]) == (True, "First Set/Grand Piano")
        assert simulator_midi(rack.workspace) == ["C0 02"]
