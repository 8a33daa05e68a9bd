"""Each gate of `scripts.compatibility` fails on a break, and lets an addition through."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi import APIRouter
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from backline.rack.v1 import options_pb2
from backline_cli import main as cli
from backline_gateway import http_server
from scripts.compatibility import commands, protos, python_names, routes, tools, variables
from scripts.compatibility.rules import from_schema, narrowings

REPOSITORY = Path(__file__).resolve().parents[2]
RELEASE = REPOSITORY / "releases" / "b63a016"
RACK = Path("proto/backline/rack/v1")


def released(name):
    return json.loads((RELEASE / f"{name}.json").read_bytes())


@pytest.fixture
def tree(tmp_path):
    shutil.copytree(
        REPOSITORY / "proto", tmp_path / "proto", ignore=shutil.ignore_patterns("*.py*")
    )
    for name in ("buf.yaml", "pyproject.toml"):
        shutil.copy(REPOSITORY / name, tmp_path)
    return tmp_path


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def run_gate(tree, *options):
    command = [sys.executable, "-m", "scripts.compatibility", "--tree", tree, "--only", "protos"]
    return subprocess.run([*command, *options], cwd=REPOSITORY, capture_output=True, text=True)


def test_a_release_is_recorded_once_and_then_fails_the_command_on_a_break(tree):
    folder = tree / "releases" / "next"
    assert run_gate(tree, "--record", folder).returncode == 0
    assert "recorded once" in run_gate(tree, "--record", folder).stderr
    replace(tree / RACK / "rack.proto", " limit = ", " at_most = ")
    run = run_gate(tree)
    assert run.returncode == 1
    assert "breaks release next" in run.stdout
    assert "at_most" in run.stdout


def test_a_proto_may_grow(tree):
    request = "message RackFilesRequest {"
    replace(tree / RACK / "rack.proto", request, request + " string colour = 900;")
    assert protos.breaks((RELEASE / "protos.binpb").read_bytes(), tree) == []


def field(file, message, name):
    (found,) = (each for each in file.message_type if each.name == message)
    (member,) = (each for each in found.field if each.name == name)
    return member.options.Extensions[options_pb2.field]


def limit(file):
    return field(file, "RackFilesRequest", "limit")


def rack_files(file):
    (method,) = (each for each in file.service[0].method if each.name == "RackFiles")
    return method.options.Extensions[options_pb2.tool]


def rename_limit(file):
    limit(file).name = "most"
    rack_files(file).ClearField("narrow_by")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda file: setattr(limit(file), "max", 1e9), None),
        (lambda file: file.ClearField("source_code_info"), None),
        (lambda file: setattr(limit(file), "max", 2), "rack_files.limit: maximum"),
        (rename_limit, "rack_files.limit is gone"),
        (lambda file: setattr(limit(file), "required", True), "rack_files: required"),
        (lambda file: rack_files(file).ClearField("profiles"), "rack_files: profiles"),
        (lambda file: setattr(rack_files(file), "effect", 2), "rack_files: read_only"),
        (
            lambda file: setattr(field(file, "RackFilesResponse", "total"), "name", "count"),
            "RackFilesResponse: field total",
        ),
    ],
)
def test_tools(tree, change, complaint):
    path = tree / RACK / "descriptors.binpb"
    descriptors = FileDescriptorSet.FromString(path.read_bytes())
    change(next(file for file in descriptors.file if file.name.endswith("/rack.proto")))
    path.write_bytes(descriptors.SerializeToString())
    found = list(tools.breaks(released("tools"), tree))
    assert [complaint in line for line in found] == ([True] if complaint else []), found


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        ({"minimum": 0}, {"minimum": 1}),
        ({}, {"minimum": 0}),
        ({}, {"maxLength": 80}),
        ({"maxItems": 9}, {"maxItems": 8}),
        ({"enum": ["a", "b"]}, {"enum": ["a"]}),
        ({}, {"enum": ["a"]}),
        ({"type": "number"}, {"type": "integer"}),
        ({"anyOf": [{"type": "number"}, {"type": "string"}]}, {"type": "string"}),
        ({"default": 0}, {}),
        ({"items": {"properties": {"a": {}, "b": {}}}}, {"items": {"properties": {"a": {}}}}),
        ({"additionalProperties": {}}, {"additionalProperties": {"maximum": 1}}),
    ],
)
def test_a_schema_may_widen_and_not_narrow(wide, narrow):
    wide, narrow = from_schema("x", wide), from_schema("x", narrow)
    assert not list(narrowings(narrow, wide))
    assert len(list(narrowings(wide, narrow))) == 1


def test_commands(monkeypatch):
    def push(files: list[Path], into: str, overwrite: bool = False): ...

    kept = [each for each in cli.app.registered_commands if each.callback is not cli.demo]
    monkeypatch.setattr(cli.app, "registered_commands", kept)
    cli.app.command()(push)
    record = released("commands") | {"python -m backline_gateway --http": {}}
    found = set(commands.breaks(record, REPOSITORY))
    assert {line for line in found if not line.startswith("backline push -")} == {
        "backline demo is gone",
        'backline push: required was ["argument 1"], and is ["argument 1", "argument 2"]',
        "python -m backline_gateway --http is gone",
    }
    assert "backline push --to is gone" in found
    assert "backline push --overwrite is gone" not in found


def test_routes(monkeypatch):
    changed = APIRouter()

    @changed.put("/files/{name}", status_code=201)
    def upload(name: str, owner: str, overwrite: bool = False, mode: int = 0): ...

    monkeypatch.setattr(http_server, "file_routes", lambda *_: changed)
    assert list(routes.breaks(released("routes"), REPOSITORY)) == [
        "GET /api/upload-check is gone",
        "GET /files/* is gone",
        "HEAD /files/* is gone",
        'PUT /files/*: required was [], and is ["owner"]',
    ]


TOY = """
import os
from backline_toy.drums import kick
from pydantic import AliasChoices, Field
from pydantic_settings import BaseSettings

class ToySettings(BaseSettings, env_prefix="BACKLINE_"):
    voices: int = Field(default=4, le=8)

class Synth:
    def play(self, note, velocity=100):
        return os.environ.get("BACKLINE_TUNING")
"""
ALIASED = 'notes: int = Field(validation_alias=AliasChoices("BACKLINE_VOICES", "NOTES"), '


@pytest.mark.parametrize(
    ("gate", "old", "new", "complaint"),
    [
        (variables, "le=8", "le=16", None),
        (variables, "voices: int = Field(", ALIASED, None),
        (variables, "le=8", "le=6", "BACKLINE_VOICES: maximum"),
        (variables, "default=4, ", "", "BACKLINE_VOICES: optional"),
        (variables, "voices", "notes", "BACKLINE_VOICES is gone"),
        (variables, "TUNING", "PITCH", "BACKLINE_TUNING is gone"),
        (python_names, "=100", "=100, channel=1", None),
        (python_names, "import kick", "import kick as _kick", "toy:kick no longer imports"),
        (python_names, "=100", "", "Synth.play took"),
        (python_names, "def play", "def sound", "Synth.play is gone"),
        (python_names, "class Synth", "class Voice", "Synth no longer imports"),
    ],
)
def test_variables_and_python_names(tmp_path, monkeypatch, gate, old, new, complaint):
    wheel = '[tool.hatch.build.targets.wheel]\npackages = ["backline_toy"]'
    (tmp_path / "pyproject.toml").write_text(wheel)
    source = tmp_path / "backline_toy" / "__init__.py"
    source.parent.mkdir()
    source.write_text(TOY)
    source.with_name("drums.py").write_text("kick = 36")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    record = gate.record(tmp_path)
    del sys.modules["backline_toy"], sys.modules["backline_toy.drums"]
    replace(source, old, new)
    found = list(gate.breaks(record, tmp_path))
    del sys.modules["backline_toy"], sys.modules["backline_toy.drums"]
    assert [complaint in line for line in found] == ([True] if complaint else []), found
