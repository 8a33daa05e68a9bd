"""Mixes what was generated as its style's records are, with ordinary buses, devices and lanes.

Drums, bass, riser and impact play into the mix bus. The other parts, and the reverb and delay that
they send to, go through the music bus on their way there. What is already in place is left alone.
"""

from collections.abc import Mapping, Sequence

from backline_music.generators.drums import KICK
from backline_music.generators.transitions import OPEN_HZ, Ride, filter_ride, level_ride
from backline_music.notation import format_position
from backline_music.styles.production import Channel, Params, Production
from backline_opendaw.composing.plans import Composition, TrackPart
from backline_opendaw.editing.arrangement.automation import Breakpoint, LaneChange, automate
from backline_opendaw.editing.mixer.routing import RouteChange, change_route
from backline_opendaw.editing.mixer.sounds import add_effect
from backline_opendaw.editing.mixer.tracks import TrackChange, change_track
from backline_opendaw.project.addresses import find_pad, names_in
from backline_opendaw.project.edit import Edit, remove, tag
from backline_opendaw.project.names import find_named
from backline_opendaw.project.song import Track, TrackKind

Chain = Mapping[str, tuple[str, Params]]  # Type and parameters, by name.

_STRAIGHT_TO_THE_MIX = ("drums", "bass", "riser", "impact")
_WET_ONLY: Params = {"dry": "-inf", "wet": 0}
_BY_HAND = {"automakeup": False, "knee": 6}
_RISER = {"cutoff": (300, 12_000), "volume": (-40, -20)}


class Producer:
    def __init__(self, edit: Edit, plan: Composition) -> None:
        self._edit = edit
        self._plan = plan
        self._production: Production = plan.sections[0].passage.style.production
        self._prefix = plan.wish.target if plan.wish.is_ensemble else ""
        self._restyles = plan.wish.settings.flag("restyle")
        self._buses: dict[str, str] = {}

    async def produce(self) -> list[str]:
        """Gives the names of the buses that it used."""
        for line in self._plan.lines:
            await self._channel(line, self._production.channels.get(line.role, Channel()))
        if music := self._buses.get("Music"):
            await self._duck(music, self._production.duck)
        if self._plan.wish.kind == "song" and self._buses:
            await self._ride()
        return list(self._buses.values())

    async def _channel(self, line: TrackPart, channel: Channel) -> None:
        edit, track = self._edit, self._edit.song.track(line.where.track)
        # The sends replace the room and the echo that a sound brings along.
        own = [x for x in track.effects if x.sound and x.type in ("DattorroReverb", "Delay")]
        track = await edit.change(track, [remove(track, each) for each in own])
        chain = {kind: (kind, params) for kind, params in channel.effects.items()}
        if channel.low_cut:
            chain["Low Cut"] = "Revamp", {"highPass.frequency": channel.low_cut}
        track = await self._equip(track, chain)
        bus = await self._bus("Mix" if line.role in _STRAIGHT_TO_THE_MIX else "Music")
        if track.output in (None, edit.song.master.id):
            await change_route(edit, RouteChange(track.name, bus))
        for name, db in (("Reverb", channel.reverb), ("Delay", channel.delay)):
            if db is not None:
                returning = await self._bus(name)
                target = edit.song.track(returning)
                if self._restyles or all(send.bus != target.id for send in track.sends):
                    await change_route(edit, RouteChange(track.name, target.name, "send", db))
        await self._duck(track.name, channel.duck)
        if line.role == "riser" and track.instrument and track.instrument.type == "Noise":
            for name, (low, high) in _RISER.items():
                ends = (((x.start, low), (x.end, high)) for _, x in line.patterns)
                await self._automate(f"{track.name}/{name}", [x for pair in ends for x in pair])

    async def _bus(self, purpose: str) -> str:
        """Its name. It is made, with the buses after it, if need be."""
        if purpose not in self._buses:
            name = f"{self._prefix} {purpose} Bus".strip()
            is_new = not find_named(name, self._edit.song.tracks)
            bus = await change_track(self._edit, TrackChange(name, kind=TrackKind.BUS))
            self._buses[purpose] = bus.name
            if is_new or self._restyles:
                await self._equip(bus, self._chain(purpose))
            if purpose == "Mix":
                await self._edit.change(bus, [tag(bus.id, mix_bus=True)])
            else:
                onward = await self._bus("Mix" if purpose == "Music" else "Music")
                if is_new:
                    await change_route(self._edit, RouteChange(bus.name, onward))
        return self._buses[purpose]

    def _chain(self, purpose: str) -> Chain:
        production = self._production
        tone = "Revamp", {"highPass.frequency": 220, "lowPass.frequency": 9000}
        chains: dict[str, Chain] = {
            "Reverb": {
                "Tone": tone,
                "Reverb": ("DattorroReverb", {**production.reverb, **_WET_ONLY}),
            },
            "Delay": {"Tone": tone, "Delay": ("Delay", {**production.delay, **_WET_ONLY})},
            "Music": {},
            "Mix": {
                "Tone": ("Revamp", {"highPass.frequency": 24, **production.tone}),
                "Glue": ("Compressor", {**_BY_HAND, **production.glue}),
                "Width": ("Width", production.width),
                "Level": ("StereoTool", {"volume": production.db}),
            },
        }
        return chains[purpose]

    async def _equip(self, track: Track, chain: Chain) -> Track:
        """Adds each device that the track lacks. A restyle replaces those that it has."""
        edit = self._edit
        old = [x for x in track.effects if x.name in chain and self._restyles and not x.sound]
        track = await edit.change(track, [remove(track, each) for each in old])
        wanted = [name for name in chain if not find_named(name, track.effects)]
        names, steps = names_in(track), []
        for index, name in enumerate(wanted, len(track.effects)):
            kind = edit.catalog.usable(chain[name][0])
            values = kind.stored(chain[name][1])
            steps.append(add_effect(track, kind.name, names.claim(name), index, values))
        return await edit.change(track, steps)

    async def _duck(self, target: str, depth_db: float) -> None:
        """Under the kick of the drums that were just written, or else of the song's first kit."""
        song = self._edit.song
        written = [song.track(x.where.track) for x in self._plan.lines if x.role == "drums"]
        kits = [x for x in (*written, *song.tracks) if x.regions and not x.frozen and not x.mute]
        keys = (kit.address(pad) for kit in kits if (pad := find_pad(kit, str(KICK))))
        has_one = find_named("Duck", song.track(target).effects) and not self._restyles
        if depth_db and not has_one and (key := next(keys, None)):
            await change_route(self._edit, RouteChange(key, target, "duck", depth_db=depth_db))

    async def _ride(self) -> None:
        passages = [section.passage for section in self._plan.sections]
        mix = self._edit.song.track(self._buses["Mix"])
        await self._equip_once(mix, "Level", "StereoTool", {})
        await self._automate(f"{mix.name}/Level.volume", level_ride(passages))
        if (sweep := filter_ride(passages)) and "Music" in self._buses:
            music = self._edit.song.track(self._buses["Music"])
            open_filter = {"highPass.enabled": False, "lowPass.frequency": OPEN_HZ, "lowPass.q": 1}
            await self._equip_once(music, "Sweep", "Revamp", open_filter)
            await self._automate(f"{music.name}/Sweep.lowPass.frequency", sweep)

    async def _equip_once(self, track: Track, name: str, kind: str, params: Params) -> None:
        if not find_named(name, track.effects):
            await self._equip(track, {name: (kind, params)})

    async def _automate(self, address: str, ride: Ride) -> None:
        """Within the plan's bars. The lane stays as it was outside them."""
        meter, span = self._plan.meter, self._plan.span
        points = [Breakpoint(format_position(at, meter), round(value, 2)) for at, value in ride]
        bars = f"bars {meter.bar_at(span.start)}-{meter.bar_at(span.end - 1)}"
        await automate(self._edit, LaneChange(address, points, range=bars))


async def produce(edit: Edit, plans: Sequence[Composition]) -> list[str]:
    """Once every part is written, since a bass ducks under drums that may come after it."""
    made = [await Producer(edit, plan).produce() for plan in plans if plan.sections]
    return list(dict.fromkeys(name for names in made for name in names))
