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
from backline_show.setlist.model import (
    MAX_OUTPUTS,
    SONG_FIELDS,
    FootSwitch,
    Move,
    Outputs,
    Part,
    Song,
)


def edit_of(request: pb.ShowSetlistRequest, imported: Sequence[SongChange] = ()) -> Edit:
    strips = [name.strip() for name in request.mainstage_strips if name.strip()]
    fields: dict[str, Any] = {}
    if request.HasField("baseline"):
        fields["baseline"] = request.baseline.strip() or None
    if request.HasField("outputs"):
        fields["outputs"] = _outputs_of(request.outputs)
    if request.HasField("foot_switch"):
        fields["foot_switch"] = _foot_switch_of(request.foot_switch)
    if imported and request.songs:
        raise InvalidArgument("Give `import` and `songs` in two calls.")
    return Edit([*imported, *map(_change_of, request.songs)], list(request.remove), strips, fields)


def _outputs_of(message: pb.Outputs) -> Outputs:
    if not all(1 <= number <= MAX_OUTPUTS for number in (*message.track, *message.click)):
        raise InvalidArgument(f"Outputs are counted from 1 to {MAX_OUTPUTS}.")
    track, click = tuple(message.track) or None, tuple(message.click) or None
    outputs = Outputs(message.device.strip() or None, track, click)
    if mistake := outputs.mistake():
        raise InvalidArgument(mistake)
    return outputs


def _foot_switch_of(message: pb.FootSwitch) -> FootSwitch | None:
    switch = FootSwitch(**stated) if (stated := _trimmed(message)) else None
    if switch and (mistake := switch.mistake()):
        raise InvalidArgument(mistake)
    return switch


def _change_of(message: pb.SongChange) -> SongChange:
    stated = _trimmed(message)
    stated["name"], stated["moves"] = message.rename.strip(), tuple(map(_move_of, message.moves))
    stated["parts"] = tuple(map(_part_of, message.parts))
    fields = {name: stated[name] for name in SONG_FIELDS if stated.get(name)}
    if both := fields.keys() & set(message.clear):
        raise InvalidArgument(f"{quoted(message.name)} both sets and clears {min(both)}.")
    fields |= dict.fromkeys(message.clear)
    return SongChange(message.name.strip(), fields, stated.get("number"))


def _part_of(message: pb.Part) -> Part:
    stated = _trimmed(message)
    stated["moves"] = tuple(map(_move_of, message.moves)) or None
    return Part(stated.pop("name", ""), **stated)


def _move_of(message: pb.Move) -> Move:
    stated = _trimmed(message)
    return Move(stated.pop("strip", ""), **stated)


def _trimmed(message: pb.SongChange | pb.Part | pb.Move | pb.FootSwitch) -> dict[str, Any]:
    stated = {n: v.strip() if isinstance(v, str) else v for n, v in given(message).items()}
    return {name: value for name, value in stated.items() if value != ""}


def song(number: int, one: Song, *, with_moves: bool = True) -> pb.Song:
    """Without its moves it has no parts either."""
    fields = _shown(one, with_moves)
    fields.pop("bars_s", None)
    fields["parts"] = [_shown(each, with_moves) for each in one.parts or () if with_moves]
    return pb.Song(number=number, extra=one.extra, **fields)


def part(one: Song, index: int) -> pb.Part | None:
    return pb.Part(**_shown(one.parts[index], with_moves=False)) if one.parts else None


def _shown(layer: Song | Part, with_moves: bool) -> dict[str, Any]:
    return layer.given() | {"moves": [move.given() for move in layer.moves or () if with_moves]}


def outputs(some: Outputs) -> pb.Outputs:
    return pb.Outputs(device=some.device, track=some.audience, click=some.click)


def steps(some: Sequence[Step]) -> list[pb.Step]:
    shown = [step.model_dump(exclude={"wanted", "fade_s", "previous"}) for step in some]
    return [pb.Step(**{name: value for name, value in each.items() if value}) for each in shown]


def last_cue(cue: Cue | None) -> pb.LastCue | None:
    if cue is None or cue.lost:
        return None
    return pb.LastCue(
        song=cue.song,
        part=cue.subject.part_name or None,
        restore=cue.restore,
        time=cue.time,
        steps=steps(cue.steps),
    )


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
