"""The client commands, with and without a running rack."""

import json
import os

import pytest

from backline_gateway.catalog import Catalog
from backline_gateway.rack_status import rack_status
from backline_service.workspace import Workspace
from tests.support.rack import backline, running_rack


@pytest.fixture(scope="module")
def rack(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("commands") / "workspace"
    with running_rack(workspace, services="opendaw") as running:
        yield running


def test_tools_lists_a_profile(rack):
    everything = backline("tools", workspace=rack.workspace).stdout
    assert [line.split()[0] for line in everything.splitlines()] == list(rack.tools())
    live = json.loads(
        backline("--profile", "live", "tools", "--json", workspace=rack.workspace).stdout
    )
    assert [tool["name"] for tool in live] == ["rack_status", "rack_job", "rack_files"]


def test_a_failed_call_prints_its_error_and_exits_with_1(rack):
    failed = backline(
        "call", "rack_files", "-", workspace=rack.workspace, input='\ufeff{"pth": ""}'
    )
    assert failed.returncode == 1
    assert json.loads(failed.stdout)["error"]["nearest"][0] == "path"


@pytest.mark.parametrize("arguments", ["{db: 1}", "[]", '{"db": NaN}'])
def test_arguments_that_are_no_json_object_are_explained(tmp_path, arguments):
    failed = backline("call", "daw_mix", arguments, workspace=tmp_path)
    assert failed.returncode == 1
    assert failed.stderr.startswith("backline: The arguments")


def test_doctor_passes_a_healthy_rack(rack):
    checked = backline("doctor", workspace=rack.workspace)
    assert checked.returncode == 0, checked.stdout
    assert f"serving at {rack.url}" in checked.stdout


@pytest.mark.slow
def test_doctor_names_what_is_missing_and_the_fix(tmp_path):
    variables = {"BACKLINE_CHROMIUM": tmp_path / "no-browser"}
    checked = backline("doctor", "--services", "opendaw", workspace=tmp_path, env=variables)
    assert checked.returncode == 1
    assert "PROBLEM  opendaw:" in checked.stdout
    assert "fix:" in checked.stdout
    assert "BACKLINE_CHROMIUM" in checked.stdout


@pytest.mark.anyio
@pytest.mark.parametrize(("load", "warned"), [(1, False), (1000, True)])
async def test_an_overloaded_computer_is_named(tmp_path, monkeypatch, load, warned):
    monkeypatch.setattr(os, "getloadavg", lambda: (load, 0, 0))
    workspace = Workspace(tmp_path)

    status = await rack_status(Catalog([], workspace), workspace)

    assert status.ok and any("overloaded" in each for each in status.warnings) == warned
