"""`backline demo`: a minute of music, made with the same tool calls that an agent would use."""

import asyncio
import json
from datetime import datetime
from pathlib import Path
from typing import Any

from mcp import Client

from backline_cli.client import call_with_progress
from backline_service.errors import RackError

SEED = 1
SONG = {
    "kind": "song",
    "style": "house",
    "bpm": 122,
    "key": "A minor",
    "chords": "Am7 | Fmaj7 | Cadd9 | G",
    "options": {"form": "breakdown 4, verse 8, build 4, drop 8, breakdown 4, end"},
}
TRACKS = [
    {"name": "Chords", "sound": "grand piano"},
    {"name": "Pad", "sound": "slow strings"},
    {"name": "Arp", "sound": "harp"},
    {"name": "Melody", "sound": "violin"},
]
# Recordings are wider than the synthesizers that they replace.
MIX = {"Chords/db": 3, "Pad/db": -8, "Arp/db": 0, "Melody/db": 0, "Mix Bus/Width.width": 0.7}
# The verse is in half time, which saves four on the floor for the drop.
DRUMS = """
kick     x.....x...x.....*3 | x.....x...x..x..
clap     ........x.......*4
hat      x.o.x.o.x.o.x.oo*3 | x.o.x.o.x.o.....
open-hat ................*3 | ............o...
"""
BASS = """
1|1 A1 1/4.; A1 1/4; A1 1/8; E2 1/8; G1 1/8
2|1 F1 1/4.; F1 1/4; F1 1/8; C2 1/8; B1 1/8
3|1 C2 1/4.; C2 1/4; C2 1/8; G1 1/8; A1 1/8
4|1 G1 1/4.; G1 1/4; G1 1/8; D2 1/8; B1 1/8
"""
TUNE = """
5|1 E4 1/2 v84; A4 1/4. v92; B4 1/8 v86; C5 1/2. v98; A4 1/4 v84
7|1 G4 1/4. v90; E4 1/8 v80; G4 1/4 v86; C5 1/4 v94; B4 1/1 v90
9|1 E4 1/2 v86; A4 1/4. v94; B4 1/8 v88; C5 1/2 v100; E5 1/4 v104; C5 1/4 v92
11|1 E5 1/4. v102; D5 1/8 v92; C5 1/4 v94; E5 1/4 v100; D5 1/1 v98
17|1 E5 1/4. v108; A5 1/4. v114; B5 1/4 v108; C6 1/4. v118; A5 1/4. v108; F5 1/4 v102
19|1 G5 1/4. v110; E5 1/4. v104; G5 1/4 v106; D5 1/2. v104
21|1 E5 1/4. v108; A5 1/4. v114; B5 1/4 v110; C6 1/4. v118; D6 1/4. v122; C6 1/4 v112
23|1 G5 1/4. v112; E5 1/4. v106; C5 1/4 v100; D5 1/2 v104; B4 1/2 v96
25|1 C5 1/2 v88; B4 1/4 v80; A4 1/4 v78; A4 1/1 v80; G4 1/2 v78; E4 1/2 v72; B4 1/1 v76
29|1 A4 1/1 v72
"""
PARTS = [
    {"target": "Drums", "grid": DRUMS, "at": "5", "repeat": 2},
    {"target": "Bass", "notes": BASS, "at": "5", "repeat": 2},
    {"target": "Melody", "notes": TUNE, "range": "bars 1-29"},
]
DOWNLOADING = "is downloading"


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
    wish = {"parts": [SONG], "seed": SEED, "produce": True}
    await step("daw_generate", "arranging and mixing a song", project=project, **wish)
    sounds = ", ".join(track["sound"] for track in TRACKS)
    while True:
        reply = await step("daw_tracks", sounds, project=project, items=TRACKS)
        warning = " ".join(reply.get("warnings", []))
        if DOWNLOADING not in warning:
            break
        print("Waiting for the instruments" + warning.partition(DOWNLOADING)[2].partition(".")[0])
        await asyncio.sleep(10)
    if warning:
        print(warning)
    await step(
        "daw_notes_write", "a verse, and a tune for the violin", project=project, parts=PARTS
    )
    await step("daw_params", "balancing them", project=project, set=MIX)
    master = {"name": project, "format": "wav", "lufs": -14, "ceiling_dbtp": -1}
    rendered = await step("daw_render", "mastering", project=project, outputs=[master], tail_s=4)
    (song,) = rendered["outputs"]
    print(
        f"{song['seconds']:g} s, {song['lufs']:g} LUFS, true peak {song['true_peak_dbtp']:g} dBTP"
    )
    return Path(status["workspace"], song["path"])
