"""The official MCP conformance suite and Inspector, against a rack with every service."""

import json
import subprocess
from pathlib import Path

import playwright
import pytest

from tests.support.rack import EVERY_SERVICE, clean_environment, running_rack

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).with_name("node_modules") / ".bin"
# Both checkers need a newer Node than the DAW page does, and Playwright ships one.
NODE = Path(playwright.__file__).with_name("driver") / "node"

# For each scenario, the checks that need the suite's own fixture tools.
NOT_APPLICABLE = {
    "server-initialize": set(),
    "server-session-lifecycle": set(),
    "ping": set(),
    "tools-list": set(),
    "server-sse-multiple-streams": set(),
    "dns-rebinding-protection": set(),
    "http-header-validation": set(),
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
    },
    "caching": set(),
    "prompts-list": set(),
    "resources-list": set(),
}


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("conformance") / "workspace"
    # The suite cannot send a token.
    with running_rack(workspace, "--no-auth", "--simulate", services=EVERY_SERVICE) as running:
        yield running


def run(program, *arguments, folder):
    command = [NODE, PROGRAMS / program, *arguments]
    environment = clean_environment(HOME=folder)
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("scenario", NOT_APPLICABLE)
def test_scenario(rack, scenario, tmp_path):
    arguments = ["server", "--url", rack.url, "--scenario", scenario, "--output-dir", tmp_path]
    finished = run("conformance", *arguments, folder=tmp_path)
    reports = list(tmp_path.glob("*/checks.json"))
    assert reports, finished.stderr
    checks = json.loads(reports[0].read_bytes())
    assert any(check["status"] == "SUCCESS" for check in checks)
    failed = {check["id"] for check in checks if check["status"] in ("FAILURE", "WARNING")}
    assert failed == NOT_APPLICABLE[scenario], finished.stdout


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_finds_every_schema_portable(rack, era, tmp_path):
    arguments = ["--cli", rack.url, "--method", "tools/list", "--strict", "--protocol-era", era]
    finished = run("mcp-inspector", *arguments, folder=tmp_path)
    assert finished.returncode == 0, finished.stderr
    assert "warning" not in finished.stderr.lower()
    assert [tool["name"] for tool in json.loads(finished.stdout)["tools"]] == list(rack.tools())


def test_every_schema_is_flat_and_typed(rack):
    def check(schema):
        assert not {"$ref", "oneOf", "anyOf", "allOf"} & set(schema)
        assert isinstance(schema["type"], str)
        for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(inner)

    for tool in rack.tools().values():
        assert tool.description
        check(tool.input_schema)


def test_the_profiles_fit_what_clients_take(rack):
    everything = [
        [tool.name, tool.description, tool.input_schema] for tool in rack.tools().values()
    ]
    assert len(json.dumps(everything, separators=(",", ":"))) <= 85_000
    prefixes = {
        "studio": ("daw_", "audio_", "split_stems", "list_split_modes", "rack_"),
        "live": (
            "console_",
            "rig_",
            "mainstage_",
            "show_",
            "rack_status",
            "rack_job",
            "rack_files",
        ),
    }
    for profile, beginnings in prefixes.items():
        with rack.agent(f"/{profile}") as agent:
            names = list(agent.tools())
        assert names == [name for name, *_ in everything if name.startswith(beginnings)]
        assert len(names) <= 40
