"""Sends every tool in the live list odd arguments, on a rack stocked with things to name."""

import json
import random
import re
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from backline_service.jobs import UNFINISHED_STATES
from tests.chaos.odd_arguments import ArgumentMaker
from tests.chaos.surroundings import RATE, SOURCE, offline_variables, write_source
from tests.opendaw.soundfont_file import write_soundfont
from tests.support.rack import EVERY_SERVICE, running_rack

GIVEN = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
NAMES = {name: values for names, values in GIVEN["names"].items() for name in names.split()}
EVERY_NAME = [value for values in GIVEN["names"].values() for value in values]
PROJECT = "Odd"
# The song goes back to this after each edit. No odd call names it.
CHECKPOINT = "as stocked"
# Arguments that only make a call wait, and the most that they are given.
PATIENCE_S = {"wait_s": 10, "fade_s": 0.2, "listen_s": 0.2}
# Besides `internal`: the engine threw, or the call took its backend down or outlasted it.
_UNCLEAR = re.compile("openDAW engine (failed|stopped)|did not answer within|was cut off before")


@dataclass(frozen=True)
class OddAnswer:
    tool: str
    code: str
    violation: str | None


@contextmanager
def stocked_rack(folder):
    workspace = folder / "workspace"
    write_source(workspace / SOURCE)
    soundfile.write(workspace / "tiny.wav", [0.5], RATE)
    soundfile.write(workspace / "silence.wav", np.zeros(RATE), RATE)
    soundfile.write(workspace / "empty.wav", [], RATE)
    write_soundfont(workspace / "font.sf2")
    with offline_variables(folder) as variables:
        variables["BACKLINE_MAINSTAGE_SIMULATOR"] = "--experimental-parameter"
        # A program that no patch has is waited for that long.
        variables["BACKLINE_MAINSTAGE_TIMEOUT_S"] = 0.5
        with running_rack(workspace, services=EVERY_SERVICE, env=variables) as rack:
            for calls in GIVEN["stock"]:
                for tool, arguments in calls.items():
                    rack.call(tool, **arguments)
            rack.call("daw_history", action="checkpoint", name=CHECKPOINT)
            yield rack


def odd_calls(rack, seed, rounds, pattern=""):
    # rack_tidy comes last, since it may trash what the others need.
    for name, tool in sorted(rack.tools().items(), key=lambda each: each[0] == "rack_tidy"):
        if not re.search(pattern, name):
            continue
        # A seed for each tool, so that a new tool changes no other's calls.
        maker = ArgumentMaker(random.Random(f"{seed} {name}"), _sensible)
        schema = tool.input_schema
        for _ in range(rounds if schema["properties"] else 1):
            made = maker.arguments(schema, GIVEN["examples"].get(name))
            arguments = _grounded(rack, schema, _impatient(made))
            content = _ended(rack, rack.result(name, **arguments).structured_content)
            yield judged(name, arguments, content)
            if "project" in content and not tool.annotations.read_only_hint:
                rack.call("daw_history", action="restore", name=CHECKPOINT, project=PROJECT)


def judged(tool, arguments, content):
    text = json.dumps(content)
    error = content.get("error")
    code = error["code"] if isinstance(error, dict) else "ok"
    # A tool that takes several files words each one's failure inside its result.
    is_bug = code == "internal" or "This is a bug" in text or _UNCLEAR.search(text)
    if is_bug or (code != "ok" and not error["message"].strip()):
        return OddAnswer(tool, code, f"{tool} {json.dumps(arguments)[:600]}\n    {text[:400]}")
    return OddAnswer(tool, code, None)


def _sensible(name):
    return EVERY_NAME if name is None else NAMES.get(name, [])


def _impatient(value, name=None):
    if isinstance(value, dict):
        return {key: _impatient(entry, key) for key, entry in value.items()}
    if isinstance(value, list):
        return list(map(_impatient, value))
    return (
        min(value, PATIENCE_S[name])
        if name in PATIENCE_S and type(value) in (int, float)
        else value
    )


def _grounded(rack, schema, arguments):
    """What no example can hold, since it is known only now."""
    usual = {"project": PROJECT, "wait_s": PATIENCE_S["wait_s"]}
    arguments = {key: usual[key] for key in usual if key in schema["properties"]} | arguments
    if arguments.get("expected_session") == "a":
        state = rack.result("mainstage_refresh").structured_content
        arguments["expected_session"] = state.get("session", "")
        arguments["expected_revision"] = state.get("revision", 0)
    return arguments


def _ended(rack, content):
    """A job gets a while to show a failure, and one that is merely long is cancelled."""
    job = content.get("job")
    if not isinstance(job, dict) or job["state"] not in UNFINISHED_STATES:
        return content
    later = rack.result("rack_job", action="wait", id=job["id"], wait_s=5).structured_content
    rack.call("rack_job", action="cancel", id=job["id"])
    return later
