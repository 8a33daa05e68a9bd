"""Smoke tests of files, the DAW, separation and the corpus.

They leave a project called `Smoke test`, the folder `smoke` and one cached split in the workspace.
"""

import io
import math
import secrets
import wave
from array import array
from collections.abc import Sequence
from itertools import pairwise

from backline_cli.smoke.client import SmokeClient, expect

PROJECT = "Smoke test"
RATE = 48_000
NULL_DB = -60


async def gateway(rack: SmokeClient) -> str:
    content = secrets.token_bytes(100_000)
    path = await rack.upload("smoke/random.bin", content)
    (listed,) = (await rack.call("rack_files", path=path))["files"]
    expect(listed["bytes"] == len(content), f"The upload is listed as {listed['bytes']} bytes.")
    expect(await rack.download(path) == content, "The download differs from the upload.")
    return f"{len(content):,} bytes went up and came back the same"


async def opendaw(rack: SmokeClient) -> str:
    await _clear_project(rack)
    await rack.call("daw_tracks", project=PROJECT, items=[{"name": "Tone", "sound": "sine"}])
    await rack.call(
        "daw_notes_write", project=PROJECT, parts=[{"target": "Tone", "notes": "A4 1/1"}]
    )
    held = (await _render(rack, "smoke/tone.wav", lufs=-20))[RATE // 2 : RATE * 3 // 2]
    hz, level = sum(a < 0 <= b for a, b in pairwise(held)), _level_db(held)
    expect(abs(hz - 440) <= 1, f"A4 rendered at {hz} Hz.")
    # At 440 Hz the loudness filter is nearly flat, and two channels add 3 dB to its -0.7.
    expect(abs(level + 22.3) < 1, f"A tone at -20 LUFS has an RMS level of {level:.1f} dBFS.")
    return f"A4 rendered at {hz} Hz and {level:.1f} dBFS"


async def stems(rack: SmokeClient) -> str:
    # New noise each time, so that the split cannot come from the cache.
    noise = array("h", secrets.token_bytes(4 * RATE))
    mix = [
        round(6000 * math.sin(2 * math.pi * 220 * at / RATE)) + (at % (RATE // 2) < 60) * hiss // 2
        for at, hiss in enumerate(noise)
    ]
    order = {"file": await rack.upload("smoke/mix.wav", _wav(mix)), "mode": "hpss"}
    if not rack.is_up("opendaw"):
        return _judge_stems(await rack.call("split_stems", **order))
    await _clear_project(rack)
    split = await rack.call("split_stems", **order, import_to_daw=True, project=PROJECT)
    again = await _render(rack, "smoke/mix again.wav")
    expect(len(again) >= len(mix), f"The render has {len(again)} of {len(mix)} frames.")
    null = _level_db([a - b for a, b in zip(mix, again, strict=False)])
    expect(null < NULL_DB, f"The stems' render differs from the mix by {null:.0f} dBFS.")
    return f"{_judge_stems(split)}; imported and rendered, they null to {null:.0f} dBFS"


async def corpus(rack: SmokeClient) -> str:
    (law,) = (await rack.call("law_governs", paths=["README.md"]))["paths"]
    expect(law["path"] == "README.md", f"law_governs answered about {law['path']}.")
    found = await rack.call("rulings_search", query="decision rule design test file use")
    expect(found["results"], f"No ruling was found in {found['tree']}. {found.get('notice', '')}")
    ruling = max(found["results"], key=lambda each: len(each["text"]))
    place = f"{ruling['file']}:{ruling['line']}"
    again = (await rack.call("rulings_search", query=ruling["text"][:500]))["results"]
    expect(ruling["file"] in [each["file"] for each in again[:3]], f"Its own words miss {place}.")
    return f"{place} is found by its own words, among {found['documents']} documents"


def _judge_stems(split: dict[str, list[dict[str, float]]]) -> str:
    levels = {str(stem["name"]): stem["rms_dbfs"] for stem in split["stems"]}
    tone, clicks = levels["harmonic"], levels["percussive"]
    expect(abs(tone + 17.8) < 1, f"A tone of -17.8 dBFS gave a harmonic stem of {tone} dBFS.")
    expect(clicks and -45 < clicks < -30, f"Clicks gave a percussive stem of {clicks} dBFS.")
    return f"a tone and clicks split into {tone:g} and {clicks:g} dBFS"


async def _clear_project(rack: SmokeClient) -> None:
    """Making a project makes it the default, so the user's own is opened again at once."""
    before = await rack.call("daw_project", action="list")
    if PROJECT not in before.get("projects", []):
        await rack.call("daw_project", action="new", name=PROJECT)
        if "project" in before:
            await rack.call("daw_project", action="open", name=before["project"])
    tracks = (await rack.call("daw_read", project=PROJECT))["tracks"]
    if left := [track["name"] for track in tracks if track["kind"] != "master"]:
        await rack.call("daw_delete", project=PROJECT, targets=left)


async def _render(rack: SmokeClient, path: str, **more: float) -> Sequence[int]:
    """The left channel."""
    output = {"name": path, "bits": 16, "rate": RATE, **more}
    rendered = await rack.call("daw_render", project=PROJECT, outputs=[output], tail_s=0)
    with wave.open(io.BytesIO(await rack.download(rendered["outputs"][0]["path"]))) as file:
        return array("h", file.readframes(file.getnframes()))[:: file.getnchannels()]


def _wav(samples: Sequence[int]) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(array("h", (each for sample in samples for each in (sample, sample))))
    return content.getvalue()


def _level_db(samples: Sequence[int]) -> float:
    power = sum(sample * sample for sample in samples) / max(1, len(samples)) / 2**30
    return 10 * math.log10(max(power, 1e-15))
