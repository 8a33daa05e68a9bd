"""Sets whole channels up. Everything is checked first, and only what differs is written."""

from collections.abc import Iterator, Mapping, Sequence

from backline_console.desk import JsonObject
from backline_console.editing import sending
from backline_console.editing.fitting import fit
from backline_console.editing.imagining import imagine
from backline_console.editing.parts import differences, differing, in_words, subject_of, title_of
from backline_console.editing.survey import Survey, band_paths, directory_of
from backline_console.rows.mirroring import Changes
from backline_console.safety.guard import confirm_needed, first_few
from backline_console.safety.rises import LARGE_DB, rises
from backline_console.soundcheck.applying import Hands, Report, checking, counted, grouped, planning
from backline_console.soundcheck.channels import BAND, COMP, GATE, PREAMP, TAPS
from backline_console.tools.directory import Directory
from backline_console.travels import FADER_LAW
from backline_service import desk_rows as rows
from backline_service.desk_rows import ON, StripRow, send_to, strip_path
from backline_service.desk_state import DeskState, listed
from backline_service.errors import InvalidArgument, NotFound, quoted

# A row's path, and a delta for it.
Wish = tuple[str, JsonObject]


async def set_up(
    hands: Hands, channels: Sequence[JsonObject], report: Report, *, preview: bool, confirm: bool
) -> None:
    """`channels` are in the tool's own terms."""
    survey = Survey(hands.desk)
    before = survey.state
    async with planning():
        wanted = await survey.settle(lambda: _wanted(before, channels))
        fitted = await fit(hands.desk, wanted)
        if fitted.misfits:
            misfits = await survey.settle(lambda: grouped(before, fitted.misfits))
            raise InvalidArgument(f"Nothing was sent. {' '.join(misfits[:8])}")
        changes = await survey.settle(lambda: _needed(before, fitted.changes))
        review = await hands.guard.review([changes], survey)
        objections = await survey.settle(lambda: _risks(before, changes)) + review.objections[0]
        touched = await survey.settle(lambda: list(imagine(before, changes).changes))
        expected = await survey.settle(lambda: _account(before, imagine(before, changes), touched))
        report.warnings = await survey.settle(lambda: grouped(before, fitted.rounded))
    report.warnings += review.warnings
    writes = sending.in_order(hands.desk, before, changes, link_last=False)
    if preview:
        report.summary = f"It would send {counted(writes)}. None was sent."
        report.changes, report.needs_confirm = expected, first_few(objections)
        return
    if objections and not confirm:
        raise confirm_needed(objections)
    await hands.send(writes, report, confirm=confirm)
    async with checking(report):
        after = Survey(hands.desk)
        report.changes = await after.settle(lambda: _account(before, after.state, touched))
    if failure := sending.failure_of(before, writes):
        raise failure
    report.summary = (
        f"Sent and read back {counted(writes)}." if writes else "It was all set already."
    )


def _account(before: DeskState, after: DeskState, paths: list[str]) -> list[str]:
    return in_words(after, differences(before, after, paths))


def _wanted(state: DeskState, channels: Sequence[JsonObject]) -> Changes:
    """A strip is found by its present name. A bus or DCA is also found by its new one."""
    present = directory_of(state)
    given = {one["name"]: one["strip"] for one in channels if "name" in one}

    def key_of(text: str) -> str:
        try:
            return present.resolve(text, rows.SOURCE_KINDS)
        except NotFound:
            if given.get(text, text) == text:
                raise
            return present.resolve(given[text], rows.SOURCE_KINDS)

    keys = [key_of(channel["strip"]) for channel in channels]
    names = {key: one["name"] for key, one in zip(keys, channels, strict=True) if "name" in one}
    renamed = Directory(state.strips(), present.names | names)
    wanted: Changes = {}
    for key, channel in zip(keys, channels, strict=True):
        if not (wishes := list(_wishes(state, key, channel, (renamed, present)))):
            raise InvalidArgument(
                f"Nothing is given to set on {quoted(channel['strip'])}. To leave all DCAs or mute "
                "groups, give [0]."
            )
        for path, delta in wishes:
            for name, value in delta.items():
                if wanted.setdefault(path, {}).setdefault(name, value) != value:
                    who = listed([state.label(one) for one in state.owners(path)])
                    what = title_of(state, path, name)
                    raise InvalidArgument(
                        f"Two values are given for the {what} of {who}: keep one."
                    )
    # Links come first, as they are sent.
    return dict(sorted(wanted.items(), key=lambda item: "linked" not in item[1]))


def _wishes(
    state: DeskState, strip: str, channel: JsonObject, directories: tuple[Directory, Directory]
) -> Iterator[Wish]:
    def at(row: str, delta: JsonObject) -> Wish:
        return strip_path(strip, row), delta

    simple = {
        "name": (StripRow.NAME, "name"),
        "polarity": (StripRow.POLARITY, "inverted"),
        "eq_on": (StripRow.EQ, ON),
        "link": (StripRow.LINK, "linked"),
    }
    yield from (
        at(row, {to: channel[name]}) for name, (row, to) in simple.items() if name in channel
    )
    if preamp := _renamed(channel, PREAMP):
        if not (path := state.preamp_path(strip)):
            socket = state.of(strip, StripRow.SOURCE).get("socket")
            raise InvalidArgument(
                f"The source of {state.label(strip)} is {socket}, which has no gain or 48 V."
            )
        yield path, preamp
    if (hz := channel.get("hpf_hz")) is not None:
        yield at(StripRow.LOW_CUT, {ON: True, "freqHz": hz} if hz else {ON: False})
    for name, row, names in (("gate", StripRow.GATE, GATE), ("comp", StripRow.DYNAMICS, COMP)):
        if name in channel:
            yield at(row, {ON: True} | _renamed(channel[name], names))
    for place, band in enumerate(channel.get("eq", []), 1):
        paths, number = band_paths(state, strip), band.get("band", place)
        if number > len(paths):
            raise InvalidArgument(f"{state.label(strip)} has {len(paths)} EQ bands on this desk.")
        yield paths[number - 1], _renamed(band, BAND)
    for send in channel.get("sends", []):
        bus = _find(directories, send["to"], rows.BUS_KINDS)
        yield from _send(state, strip, bus, send)
    if "dca" in channel:
        dcas = [_find(directories, one, (rows.DCA,)) for one in channel["dca"] if one != "0"]
        yield at(StripRow.GROUPS, {"dcas": sorted({int(dca.split("/")[1]) for dca in dcas})})
    if "mute_groups" in channel:
        yield at(StripRow.GROUPS, {"muteGroups": sorted(set(channel["mute_groups"]) - {0})})


def _send(state: DeskState, strip: str, bus: str, send: JsonObject) -> Iterator[Wish]:
    path = strip_path(strip, send_to(bus))
    delta: JsonObject = {}
    if "db" in send and not (bus == rows.MAIN and send["db"] == 0):
        delta[rows.LEVEL] = FADER_LAW.position_of(send["db"])
    if "tap" in send and TAPS[send["tap"]] != state.row(path).get("tap"):
        delta["tap"] = TAPS[send["tap"]]
    if send.get("tap") == "group" and "groupOn" in state.row(path):
        delta["groupOn"] = not send.get("mute")
    elif send.get("mute") or ("mute" in send and ON in state.row(path)):
        delta[ON] = not send["mute"]
    if "pan" in send:
        yield f"{path}/pan", {"pan": send["pan"]}
    if delta:
        yield path, delta


def _find(directories: tuple[Directory, Directory], text: str, kinds: Sequence[str]) -> str:
    renamed, present = directories
    try:
        key = renamed.resolve(text, kinds)
    except NotFound:
        key = present.resolve(text, kinds)
    if rows.kind_of(key) not in kinds:
        raise InvalidArgument(f"{quoted(text)} is no {'DCA' if rows.DCA in kinds else 'bus'}.")
    return key


def _needed(before: DeskState, wanted: Changes) -> Changes:
    """What differs once the links are made. The wishes must not undo one another."""
    after = imagine(before, wanted)
    for path, delta in differing(after, wanted).items():
        if before.row(path) and (names := delta.keys() & before.row(path).keys() - {"partner"}):
            who, what = subject_of(after, path), title_of(after, path, min(names))
            raise InvalidArgument(
                f"{who} cannot have its own {what}: a stereo link, or a pair of buses that share "
                "a tap, gives it another's value."
            )
    links = {path: delta for path, delta in wanted.items() if "linked" in delta}
    rest = {path: delta for path, delta in wanted.items() if path not in links}
    links = {
        path: one for path, one in links.items() if before.row(path).get("linked") != one["linked"]
    }
    return links | differing(imagine(before, links), rest)


def _risks(before: DeskState, changes: Changes) -> list[str]:
    after = imagine(before, changes)
    switched: dict[bool, list[str]] = {True: [], False: []}
    for path, delta in after.changes.items():
        if delta.get("phantom") not in (None, before.row(path).get("phantom")):
            switched[delta["phantom"]] += map(after.label, after.owners(path))
    risks = [
        f"48 V goes {'on' if on else 'off'} for {listed(names, 32)}"
        for on, names in switched.items()
        if names
    ]
    gains = [
        rise for rise in rises(before, after) if rise.kind == "gain" and rise.exceeds(LARGE_DB)
    ]
    steps = [f"{after.label(rise.strip)} by {rise.now - rise.was:g}" for rise in gains]
    return risks + [f"gain rises on {listed(steps, 32)} dB"] * bool(steps)


def _renamed(given: JsonObject, names: Mapping[str, str]) -> JsonObject:
    return {theirs: given[ours] for ours, theirs in names.items() if ours in given}
