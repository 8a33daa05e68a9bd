"""Smoke tests of the stage's devices. They write only to a simulator, and put it back."""

from backline_cli.smoke.client import SmokeClient, expect

STEP_DB = 6
# A desk stores a fader in steps.
FADER_TOLERANCE_DB = 0.3
SETLIST = "smoke/setlist.yaml"


async def console(rack: SmokeClient) -> str:
    desk = await rack.call("console_strips")
    faders = [strip for strip in desk.get("strips", []) if "db" in strip]
    expect(faders, f"{desk['console']} lists no strip with a fader.")
    strip = max(faders, key=lambda each: each["db"])
    row = await rack.call("console_get", path=f"/channel/{strip['strip']}/fader")
    expect(row["body"].get("state"), f"The fader row of {strip['name']} has no state.")
    if not desk.get("simulated"):
        return f"read {len(faders)} faders from {desk['console']}; a real desk, so nothing was sent"
    moved = await rack.call("console_set", moves=[{"strip": strip["strip"], "by_db": -STEP_DB}])
    try:
        (now,) = (await rack.call("console_strips", strips=[strip["strip"]]))["strips"]
    finally:
        await rack.call(
            "console_set", moves=[{"strip": strip["strip"], **moved["moves"][0]["before"]}]
        )
    fell = strip["db"] - now["db"]
    expect(abs(fell - STEP_DB) < FADER_TOLERANCE_DB, f"A move of -{STEP_DB} dB gave {-fell:+} dB.")
    return f"moved {strip['name']} from {strip['db']:g} to {now['db']:g} dB and back (simulated)"


async def mainstage(rack: SmokeClient) -> str:
    state = await rack.call("mainstage_refresh")
    expect(state["host_responsive"] and not state["stale"], f"It is stale: {state['reason']}")
    patches = [item["label"] for item in state["items"] if item["isPatch"]]
    first = state["selection"]["patch"]
    expect(patches, "MainStage reports no patches.")
    if not state["simulated"]:
        return f"{len(patches)} patches, with {first} selected; real MainStage, so nothing changed"
    other = next(name for name in patches if name != first and patches.count(name) == 1)
    await rack.call("mainstage_select_patch", name=other)
    now = (await rack.call("mainstage_refresh"))["selection"]["patch"]
    back = f"{state['selection']['set']}/{first}" if patches.count(first) > 1 else first
    await rack.call("mainstage_select_patch", name=back)
    expect(now == other, f"After selecting {other}, MainStage shows {now}.")
    return f"selected {other}, saw it, and went back to {first} (simulated)"


async def show(rack: SmokeClient) -> str:
    """It uses a setlist of its own, and leaves the user's position and stage as they were."""
    await rack.upload(SETLIST, b"version: 1\nsongs:\n  - name: No\n")
    desk = await rack.call("console_strips") if rack.is_up("console") else {}
    faders = [strip for strip in desk.get("strips", []) if "db" in strip]
    strip = max(faders, key=lambda each: each["db"], default=None)
    moves = [{"strip": strip["strip"], "by_db": -STEP_DB}] if strip else []
    songs = [{"name": "No", "moves": moves}]
    listed = await rack.call("show_setlist", setlist=SETLIST, songs=songs, check=True)
    expect(listed["ok"], f"Its setlist does not resolve: {listed.get('problems')}")
    preview = not desk.get("simulated")
    cued = await rack.call("show_cue", setlist=SETLIST, song="No", again=True, preview=preview)
    expect(cued["song"]["name"] == "No", f"The first song was read as {cued['song']['name']}.")
    if strip is None:
        return "wrote and previewed a setlist; this rack has no desk to cue"
    now = cued["steps"][0]["after"]["db"]
    if not preview:
        now = (await rack.call("console_strips", strips=[strip["strip"]]))["strips"][0]["db"]
        await rack.call("show_cue", setlist=SETLIST, restore=True)
    fell = strip["db"] - now
    expect(abs(fell - STEP_DB) < FADER_TOLERANCE_DB, f"A cue of -{STEP_DB} dB gave {-fell:+} dB.")
    if preview:
        return f"previewed a cue of {strip['name']}; a real desk, so nothing was sent"
    return f"a cue moved {strip['name']} to {now:g} dB, and was put back (simulated)"
