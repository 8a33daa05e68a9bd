"""Which files a request for stems means."""

from dataclasses import replace

from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import Song, Track, TrackKind
from backline_opendaw.render import CLICK, Output
from backline_service.errors import InvalidArgument, quoted
from backline_service.workspace import file_stem

CLICK_STEM = "Click"


def stem_outputs(
    edit: Edit, mix: Output, *, dry: bool, click: bool
) -> tuple[list[Output], list[str]]:
    """The stems go in the folder of `mix`, whose settings they share. Gives warnings too."""
    song = edit.song
    tracks = [track for track in _chosen(song, mix.only, dry) if track.id not in mix.exclude]
    pads = {x.address(pad): pad.id for x in song.tracks for pad in x.pads if pad.id in mix.only}
    if not tracks and not pads:
        raise InvalidArgument("There is no track to make a stem of.")
    names = Namespace()

    def stem(name: str, taps: tuple[str, ...], gain: float, counts_in: bool) -> Output:
        path = mix.path.with_name(f"{names.claim(file_stem(name))}.{mix.format}")
        return replace(
            mix,
            path=edit.workspace.writable(str(path)),
            track=name,
            taps=taps,
            point="dry" if dry else "wet",
            gain=gain,
            count_in=mix.count_in and replace(mix.count_in, audible=counts_in),
        )

    gain = 1.0 if dry else 10 ** (float(song.master.db) / 20)
    outputs = [stem(track.name, (track.id,), gain, False) for track in tracks]
    outputs += [stem(address, (pad,), gain, False) for address, pad in pads.items()]
    if click or mix.count_in:
        outputs.append(stem(CLICK_STEM, (CLICK,), 1.0 if click else 0.0, True))
    frozen = ", ".join(quoted(track.name) for track in tracks if track.frozen)
    if dry and frozen:
        return outputs, [f"Frozen, so their stems are not dry: {frozen}. Unfreeze them first."]
    return outputs, [] if dry or mix.only else _warnings(song)


def _chosen(song: Song, ids: frozenset[str], dry: bool) -> list[Track]:
    if ids:
        return [track for track in song.tracks if track.id in ids]
    if dry:
        return [track for track in song.tracks if track.instrument]
    return [track for track in song.tracks if _feeds_master(song, track)]


def _feeds_master(song: Song, track: Track) -> bool:
    return track.kind is not TrackKind.MASTER and track.output in (None, song.master.id)


def _warnings(song: Song) -> list[str]:
    master = song.master
    others = [track for track in song.tracks if track is not master]
    grouped = ", ".join(quoted(track.name) for track in others if not _feeds_master(song, track))
    on_master = {
        "effects": any(effect.enabled for effect in master.effects),
        "automation": any(lane.enabled for lane in master.automation),
        "pan": master.pan,
        "mute": master.mute,
        "sends from tracks": any(send.bus == master.id for each in others for send in each.sends),
    }
    skipped = ", ".join(name for name, present in on_master.items() if present)
    found = {
        f"In the stem of their bus: {grouped}. Name them in tracks to get a file each.": grouped,
        f"The stems add up to the mix without master's {skipped}.": skipped,
    }
    return [sentence for sentence, present in found.items() if present]
