"""Which files a request for stems means."""

from dataclasses import replace

from backline_opendaw.project.edit import Edit
from backline_opendaw.project.names import Namespace
from backline_opendaw.project.song import Song, Track
from backline_opendaw.render import CLICK, Output
from backline_service.errors import InvalidArgument, quoted
from backline_service.workspace import file_stem

CLICK_STEM = "Click"


def stem_outputs(
    edit: Edit, mix: Output, *, dry: bool, click: bool
) -> tuple[list[Output], list[str]]:
    """The stems go in the folder of `mix`, whose settings they share. Gives warnings too."""
    song = edit.song
    tracks = _chosen(song, mix, dry)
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
    outputs = [stem(track.name, (track.id,), 10 ** (db / 20), False) for track, db in tracks]
    outputs += [stem(address, (pad,), gain, False) for address, pad in pads.items()]
    if click or mix.count_in:
        outputs.append(stem(CLICK_STEM, (CLICK,), 1.0 if click else 0.0, True))
    frozen = ", ".join(quoted(track.name) for track, _ in tracks if track.frozen)
    if dry and frozen:
        return outputs, [f"Frozen, so their stems are not dry: {frozen}. Unfreeze them first."]
    return outputs, [] if dry or mix.only else _warnings(song)


def _chosen(song: Song, mix: Output, dry: bool) -> list[tuple[Track, float]]:
    """Each with the gain, in dB, that it gets on its way out."""
    if dry:
        found = [(x, 0.0) for x in song.tracks if (x.id in mix.only if mix.only else x.instrument)]
    elif mix.only:
        found = [(x, float(song.master.db)) for x in song.tracks if x.id in mix.only]
    else:
        found = [
            (track, float(song.master.db) + (0 if bus is song.master else float(bus.db)))
            for bus in _sums(song)
            if bus.id not in mix.exclude
            for track in _inputs(song, bus)
            if not (track.is_mix_bus and bus is song.master)
        ]
    return [(track, db) for track, db in found if track.id not in mix.exclude]


def _inputs(song: Song, bus: Track) -> list[Track]:
    others = (track for track in song.tracks if track is not song.master)
    return [track for track in others if (track.output or song.master.id) == bus.id]


def _sums(song: Song) -> list[Track]:
    """Those whose inputs are the stems. The stem of a mix bus would be the whole song."""
    return [song.master, *(track for track in _inputs(song, song.master) if track.is_mix_bus)]


def _warnings(song: Song) -> list[str]:
    sums = _sums(song)
    apart = {track.id for bus in sums for track in (bus, *_inputs(song, bus))}
    grouped = ", ".join(quoted(track.name) for track in song.tracks if track.id not in apart)
    found = {
        f"In the stem of their bus: {grouped}. Name them in tracks to get a file each.": grouped
    }
    for bus in sums:
        on_bus = {
            "effects": any(effect.enabled for effect in bus.effects),
            "automation": any(lane.enabled for lane in bus.automation),
            "pan": bus.pan,
            "mute": bus.mute,
            "sends from tracks": any(send.bus == bus.id for x in song.tracks for send in x.sends),
        }
        skipped = ", ".join(name for name, present in on_bus.items() if present)
        found[f"The stems add up to the mix without {bus.name}'s {skipped}."] = skipped
    return [sentence for sentence, present in found.items() if present]
