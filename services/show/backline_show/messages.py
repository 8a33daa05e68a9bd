"""Between the contract's messages and the service's own types."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from backline.show.v1 import show_pb2 as pb
from backline_service.errors import InvalidArgument, quoted
from backline_service.wire import given
from backline_show.backing.maker import BackingTrack
from backline_show.checks.line_check import LineCheckReport
from backline_show.checks.resolving import Problem
from backline_show.cues.record import Cue, Step
from backline_show.setlist.editing import Edit, SongChange
from backline_show.setlist.model import SONG_FIELDS, Move, Song


def edit_of(request: pb.ShowSetlistRequest) -> Edit:
    strips = [name.strip() for name in request.mainstage_strips if name.strip()]
    return Edit([_change_of(song) for song in request.songs], list(request.remove), strips)


def _change_of(message: pb.SongChange) -> SongChange:
    stated = _trimmed(message)
    stated["name"], stated["moves"] = message.rename.strip(), tuple(map(_move_of, message.moves))
    fields = {name: stated[name] for name in SONG_FIELDS if stated.get(name)}
    if both := fields.keys() & set(message.clear):
        raise InvalidArgument(f"{quoted(message.name)} both sets and clears {min(both)}.")
    fields |= dict.fromkeys(message.clear)
    return SongChange(message.name.strip(), fields, stated.get("number"))


def _move_of(message: pb.Move) -> Move:
    stated = _trimmed(message)
    return Move(stated.pop("strip", ""), **stated)


def _trimmed(message: pb.SongChange | pb.Move) -> dict[str, Any]:
    stated = given(message).items()
    return {name: value.strip() if isinstance(value, str) else value for name, value in stated}


def song(number: int, one: Song, *, with_moves: bool = True) -> pb.Song:
    fields = one.given()
    fields["moves"] = [pb.Move(**move.given()) for move in one.moves or () if with_moves]
    return pb.Song(number=number, **fields)


def steps(some: Sequence[Step]) -> list[pb.Step]:
    shown = [step.model_dump(exclude={"wanted", "fade_s"}) for step in some]
    return [pb.Step(**{name: value for name, value in each.items() if value}) for each in shown]


def last_cue(cue: Cue | None) -> pb.LastCue | None:
    if cue is None or cue.lost:
        return None
    return pb.LastCue(song=cue.song, restore=cue.restore, time=cue.time, steps=steps(cue.steps))


def problems(some: Sequence[Problem]) -> list[pb.Unresolved]:
    return [
        pb.Unresolved(
            song=each.song,
            line=each.line,
            kind=each.kind,
            name=each.name,
            code=each.error.code,
            message=each.error.message,
            nearest=each.error.nearest,
        )
        for each in some
    ]


def line_check(report: LineCheckReport, *, in_full: bool) -> pb.ShowCheckResponse:
    response = pb.ShowCheckResponse(
        ok=report.ok,
        summary=report.summary,
        unused=report.unused,
        warnings=report.warnings,
        console=report.console,
    )
    for finding in report.findings:
        if in_full or finding.faults:
            response.strips.add(
                strip=finding.strip.strip,
                name=finding.strip.name,
                dead=finding.dead[0].point if finding.dead else None,
                points=[asdict(each) for each in (finding.points if in_full else finding.faults)],
            )
        else:
            response.passed.append(finding.strip.label)
    return response


def backing_track(made: BackingTrack, source: str) -> pb.ShowBackingTrackResponse:
    response = pb.ShowBackingTrackResponse(
        backing_track=made.master.path,
        click=made.click,
        source=source,
        removed=made.removed,
        seconds=made.master.seconds,
        lufs=made.master.lufs,
        true_peak_dbtp=made.master.true_peak_dbtp,
        lead_in_s=made.lead_in_s,
        warnings=made.warnings,
    )
    if pulse := made.pulse:
        response.bpm, response.bpm_confidence = pulse.bpm, pulse.confidence
        response.beats_per_bar, response.steady = pulse.beats_per_bar, pulse.steady
        response.meter = pulse.meter
    return response
