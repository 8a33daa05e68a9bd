"""A finding, and the operations of daw_batch that mend it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from backline_opendaw.devices.parameters import Value
from backline_opendaw.project.addresses import names_in
from backline_opendaw.project.song import Device, Track

EQ, TRIM = "Revamp", "StereoTool"
MAX_FADER_DB, MIN_FADER_DB, MAX_TRIM_DB = 6.0, -60.0, 12.0


class Stage(IntEnum):
    """The order of mending. Each stage changes what the later ones measure."""

    TRACKS = 0
    BALANCE = 1
    TONE = 2
    HEADROOM = 3


@dataclass(frozen=True)
class Op:
    track: str  # the id of the one that it changes
    tool: str
    args: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class Finding:
    kind: str
    tracks: tuple[str, ...]  # names
    text: str
    stage: Stage
    # How far from right it is, roughly in dB. A fix is kept only if this falls.
    off: float
    fix: tuple[Op, ...] = ()
    section: str = ""
    # What it is about, if its kind or its tracks may change from one render to the next.
    subject: str = ""
    # One that is not due is measured only to check a fix.
    due: bool = True

    @property
    def key(self) -> tuple[str, str]:
        return self.subject or f"{self.kind} {self.tracks[0]}", self.section


def fader(track: Track, by_db: float, trim: str = "Trim") -> tuple[Op, ...]:
    """What the fader has no travel for, or all if it is automated, goes to a trim."""
    now = float(track.db)
    is_automated = any(
        lane.enabled and lane.device == track.id and lane.path == "volume"
        for lane in track.automation
    )
    move = 0 if is_automated else min(max(now + by_db, MIN_FADER_DB), MAX_FADER_DB) - now
    ops = mixer(track, by_db=int(10 * move) / 10) if abs(move) >= 0.1 else ()
    rest = round(min(max(by_db - move, MIN_FADER_DB), MAX_TRIM_DB), 1)
    return ops + (effect(track, TRIM, trim, {"volume": rest}) if abs(rest) >= 0.3 else ())


def mixer(track: Track, **settings: float) -> tuple[Op, ...]:
    return (Op(track.id, "daw_mix", {"items": [{"track": track.name, **settings}]}),)


def effect(
    track: Track, kind: str, name: str, params: Mapping[str, Value], *, first: bool = False
) -> tuple[Op, ...]:
    """A frozen track takes none. It goes before a limiter, which must stay last."""
    if track.frozen:
        return ()
    op = {"track": track.name, "op": "add", "type": kind, "name": free_name(track, name)}
    limiters = [each for each in track.effects if each.type == "Maximizer" and kind != TRIM]
    if following := track.effects if first else limiters:
        op["before"] = following[0].name
    return (Op(track.id, "daw_devices", {"ops": [{**op, "params": params}]}),)


def setting(track: Track, device: Device, params: Mapping[str, Value]) -> tuple[Op, ...]:
    op = {"track": track.name, "op": "set", "name": device.name, "params": params}
    return () if track.frozen else (Op(track.id, "daw_devices", {"ops": [op]}),)


def bells(track: Track, name: str, bands: Iterable[tuple[float, float, float]]) -> tuple[Op, ...]:
    """An EQ of up to three bands, each as Hz, dB and Q."""
    params: dict[str, Value] = {"highPass.enabled": False}
    for band, (hz, db, q) in zip(("midBell", "lowBell", "highBell"), bands, strict=False):
        params |= {f"{band}.frequency": round(hz), f"{band}.gain": round(db, 1), f"{band}.q": q}
    return effect(track, EQ, name, params)


def free_name(track: Track, name: str) -> str:
    return names_in(track).claim(name)


def active(track: Track, kind: str) -> list[Device]:
    return [each for each in track.effects if each.enabled and each.type == kind]


def has(track: Track, name: str) -> bool:
    return any(each.name.startswith(name) for each in track.effects)
