"""`backline demo`: eight mastered bars, made with the same tool calls that an agent would use."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any

from mcp import Client

from backline_cli.client import call_with_progress
from backline_service.errors import RackError

TRACKS = [
    {"name": "Drums", "sound": "808 kit"},
    {"name": "Bass", "sound": "round bass"},
    {"name": "Chords", "sound": "electric piano"},
]
DRUMS = """
kick     x.....x...x.....*7 | x.....x.x.......
snare    ....x.......x...*7 | ....x.....o.xoxx
hat      x.o.x.o.x.o.x...*7 | x.o.x.o.x.......
open-hat ..............o.*7 | ................
"""
BASS = """
1|1 A1 1/4.; A1 1/8; r 1/8; A2 1/8; E2 1/8; G1 1/8
2|1 F1 1/4.; F1 1/8; r 1/8; F2 1/8; C2 1/8; B1 1/8
3|1 C2 1/4.; C2 1/8; r 1/8; G2 1/8; E2 1/8; C2 1/8
4|1 G1 1/4.; G1 1/8; r 1/8; D2 1/8; G2 1/8; B1 1/8
"""
PARTS = [
    {"target": "Drums", "grid": DRUMS},
    {"target": "Bass", "notes": BASS, "repeat": 2},
    {"target": "Chords", "chords": "Am7 Am9 | Fmaj7 Fmaj9 | Cmaj7 C6 | G6 G", "repeat": 2},
]


async def make_song(client: Client) -> Path:
    async def step(tool: str, what: str, **arguments: Any) -> Any:
        print(f"{tool:16} {what}", flush=True)
        result = await call_with_progress(client, tool, arguments)
        if result.is_error:
            raise RackError(result.structured_content["error"]["message"])
        return result.structured_content

    status = await step("rack_status", "finding the workspace")
    for backend in status["backends"]:
        if backend["name"] == "opendaw" and backend["state"] == "down":
            raise RackError("{what} {fix}".format(**backend["problems"][0]))

    project = f"Demo {datetime.now():%Y-%m-%d %H.%M.%S}"
    await step("daw_project", f"starting {json.dumps(project)}", action="new", name=project)
    await step("daw_timeline", "96 BPM", project=project, tempo=[{"bpm": 96}])
    await step("daw_tracks", "drums, bass and chords", project=project, items=TRACKS)
    await step("daw_notes_write", "eight bars", project=project, parts=PARTS)
    master = {"name": project, "format": "wav", "lufs": -14, "ceiling_dbtp": -1}
    rendered = await step("daw_render", "mastering", project=project, outputs=[master])
    (song,) = rendered["outputs"]
    print(
        f"{song['seconds']:g} s, {song['lufs']:g} LUFS, true peak {song['true_peak_dbtp']:g} dBTP"
    )
    return Path(status["workspace"], song["path"])
