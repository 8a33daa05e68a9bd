// The engine wants every sample whole in its memory, where a gig's multitrack cannot fit. So each
// region that plays a long sample at its own speed gets a file of its own, and before each step that
// file is given only the frames which the step will read. `windows.ts` is the engine's side of it.
import {PPQN, ppqn} from "@opendaw/lib-dsp"
import {UUID} from "@opendaw/lib-std"
import {AudioRegionBoxAdapter} from "@opendaw/studio-adapters"
import {AudioFileBox, AudioRegionBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {idOf} from "../../editing/boxes"
import {fetchAsset} from "../../loaders"
import {withStableIds} from "../../stable-ids"
import {allRegions, Leg, legs} from "../timeline"
import {targetOf} from "./boxes"
import {CHUNK_FRAMES} from "./chunks"
import {Windows} from "./protocol"

/** A shorter sample costs less to hold than to fetch again for each region. */
const STREAMED_FROM_S = 10
/** Anything longer is a session of many songs, whose ranges are not played from its start. */
const SESSION_S = 8 * 60
/** How long such a range's effects are played before it, to ring and settle as they would have. */
const PRE_ROLL_S = 30
/** The same for a draft. */
const DRAFT_PRE_ROLL_S = 3
/** The engine reads on for 20 ms after a region ends. */
const MARGIN_S = 0.05
/** A ramp changes the tempo every so many pulses. */
const TEMPO_GRID = 80
/** What a region may outlast its loop by, through rounding, and still be played once. */
const ROUNDING_PULSES = 2
const OWN_FILE = 200

export type Stream = {
    /** The id of the region's own file. */
    id: string
    sample: string
    channels: number
    lane: string
    muted: boolean
    start: ppqn
    end: ppqn
    startS: number
    endS: number
    /** Where its first pass would begin, and how long each lasts. */
    origin: ppqn
    loop: ppqn
    offsetS: number
    /** The frame of the sample that the engine takes for the first. */
    shift: number
}

/** By id, how many channels each sample has that the workspace holds. */
export type Stored = ReadonlyMap<string, number>

const isStreamed = (region: unknown, stored: Stored): region is AudioRegionBoxAdapter =>
    region instanceof AudioRegionBoxAdapter && region.box.playMode.isEmpty() && region.loopDuration > 0
    && region.optFile.mapOr(({box}) => stored.has(idOf(box)) && box.endInSeconds.getValue() > STREAMED_FROM_S, false)

const playsOnce = ({loopOffset, duration, loopDuration}: AudioRegionBoxAdapter): boolean =>
    loopOffset >= 0 && loopOffset + duration <= loopDuration + ROUNDING_PULSES

/** The engine can lose a frame at each, as it can at each repeat. */
const tempoChanges = ({timelineBoxAdapter}: Project): number => timelineBoxAdapter.tempoTrackEvents
    .mapOr(({events}) => events.asArray().reduce((sum, {position, interpolation}, at, all) =>
        sum + 1 + (interpolation.type === "none" ? 0 : ((all[at + 1]?.position ?? position) - position) / TEMPO_GRID), 0), 0)

const chunkBefore = ({tempoMap}: Project, position: ppqn, rate: number): number =>
    Math.floor(tempoMap.ppqnToSeconds(Math.max(0, position)) * rate / CHUNK_FRAMES) * CHUNK_FRAMES

/** The frame at which to start a pass that is heard from `frame` on. */
export const startFor = (project: Project, stored: Stored, frame: number, rate: number): number => {
    const {tempoMap} = project
    const regions = allRegions(project).filter(region => !region.isValueRegion() && !region.mute)
    const isSession = tempoMap.ppqnToSeconds(project.lastRegionAction()) > SESSION_S
    if (!isSession || frame / rate <= PRE_ROLL_S || !regions.some(region => isStreamed(region, stored))) {return 0}
    const wanted = tempoMap.secondsToPPQN(frame / rate - PRE_ROLL_S)
    // A note is silent if its start is skipped, and stretched audio sounds different.
    const start = regions
        .filter(region => region.complete > wanted && !(isStreamed(region, stored) && playsOnce(region)))
        .reduce((earliest, {position}) => Math.min(earliest, position), wanted)
    return chunkBefore(project, start, rate)
}

/** The same for a draft. A short sample that is entered late is dulled, so it goes back to where that began. */
export const draftStartFor = (project: Project, stored: Stored, frame: number, rate: number): number => {
    const [heard, wanted, earliest] = [0, DRAFT_PRE_ROLL_S, PRE_ROLL_S]
        .map(before => project.tempoMap.secondsToPPQN(Math.max(0, frame / rate - before)))
    const passes = allRegions(project).filter(region => region instanceof AudioRegionBoxAdapter)
        .filter(region => !region.mute && region.position <= heard && region.complete > heard && region.loopDuration > 0)
        .filter(region => region.box.playMode.isEmpty() && !(isStreamed(region, stored) && playsOnce(region)))
        .map(({position, loopOffset, loopDuration}) => Math.max(position, heard - (heard - position + loopOffset) % loopDuration))
    return chunkBefore(project, Math.min(wanted, ...passes.filter(position => position >= earliest)), rate)
}

/** The streams of one pass. Make it inside an edit that will be undone. */
export class Streams {
    readonly #byId = new Map<string, Stream>()
    readonly #legs: Array<Leg>
    /** How many seconds the engine's reading may be from where the timeline puts it. */
    readonly #margin: number

    constructor(readonly project: Project, stored: Stored, readonly rate: number, readonly start: number) {
        this.#legs = legs(project)
        this.#margin = MARGIN_S + (tempoChanges(project) + this.#legs.length) / rate
        const files = new Set<AudioFileBox>()
        for (const region of allRegions(project).filter(region => isStreamed(region, stored))) {
            const {box} = region.file
            files.add(box)
            const stream = this.#stream(region, idOf(box), stored.get(idOf(box))!)
            this.#byId.set(stream.id, stream)
        }
        // The graph counts a file's users only when the transaction ends.
        const isOurs = (region: object) => region instanceof AudioRegionBox && this.#byId.has(idOf(targetOf(region.file)!.box))
        files.forEach(file => file.pointerHub.incoming().every(({box}) => isOurs(box)) && file.delete())
    }

    among(files: ReadonlyArray<string>): Array<Stream> {
        return files.flatMap(id => this.#byId.get(id) ?? [])
    }

    /** Fetches what these streams will read in the pass's chunks from `first` on. */
    async fetch(streams: ReadonlyArray<Stream>, first: number, chunks: number): Promise<Windows> {
        const {rate} = this, margin = this.#margin
        const from = (this.start + first * CHUNK_FRAMES) / rate, to = from + chunks * CHUNK_FRAMES / rate
        const played = this.#legs
            .map(({at, start, end}) => [start + Math.max(0, from - margin - at), Math.min(end, start + to + margin - at)])
            .filter(([start, end]) => start < end)
        const wanted = streams.filter(({muted}) => !muted).flatMap(stream => {
            const spans = played.filter(([start, end]) => start < stream.endS && end > stream.startS)
                .flatMap(([start, end]) => this.#read(stream, start, end))
            if (spans.length === 0) {return []}
            const first = Math.max(0, Math.floor((Math.min(...spans) - margin) * rate))
            return [{stream, first, frames: Math.max(1, Math.ceil((Math.max(...spans) + margin) * rate) - first)}]
        })
        const places = wanted.map(({stream: {id, channels, shift}, first, frames}) => ({id, channels, frames, first: first - shift}))
        if (wanted.length === 0) {return {places, audio: new ArrayBuffer(0)}}
        const body = JSON.stringify({rate, excerpts: wanted.map(({stream, first, frames}) => [stream.sample, first, frames])})
        return {places, audio: await (await fetchAsset("excerpts", {method: "POST", body})).arrayBuffer()}
    }

    /** The first and last second of its sample that it reads between two seconds of the timeline. */
    #read({start, end, origin, loop, offsetS}: Stream, fromS: number, toS: number): Array<number> {
        const {tempoMap} = this.project
        const from = Math.max(start, tempoMap.secondsToPPQN(fromS)), to = Math.min(end, tempoMap.secondsToPPQN(toS))
        // A pass may begin before the song. There the engine keeps the first tempo, and the map does not.
        const secondsAt = (position: ppqn): number =>
            position < 0 ? PPQN.pulsesToSeconds(position, tempoMap.getTempoAt(-1)) : tempoMap.ppqnToSeconds(position)
        const reads: Array<number> = []
        for (let pass = origin + Math.floor((from - origin) / loop) * loop; pass <= Math.max(from, to); pass += loop) {
            const ends = [Math.max(from, pass), Math.min(Math.max(from, to), pass + loop)]
            reads.push(...ends.map(position => offsetS + secondsAt(position) - secondsAt(pass)))
        }
        return [reads.reduce((a, b) => Math.min(a, b)), reads.reduce((a, b) => Math.max(a, b))]
    }

    #stream(region: AudioRegionBoxAdapter, sample: string, channels: number): Stream {
        const {project: {boxGraph, tempoMap}, rate} = this
        const {box, position, complete, loopOffset} = region
        const once = playsOnce(region), offsetS = box.waveformOffset.getValue()
        const startS = tempoMap.ppqnToSeconds(position), loop = region.loopDuration * (once ? 2 : 1)
        let id = "", shift = 0
        withStableIds(box, OWN_FILE, () => {
            // The name puts the sample's id in the track's cache key.
            const own = AudioFileBox.create(boxGraph, UUID.generate(), ({fileName}) => fileName.setValue(sample))
            box.file.refer(own)
            id = idOf(own)
        })
        // Or its last frames could come from the other end of the sample.
        if (once) {box.loopDuration.setValue(2 * box.loopDuration.getValue())}
        if (once && startS * rate < this.start) {
            // Played from its start, a region begins on a whole frame. Entered later it would be read
            // between frames, which dulls it. A float32 holds the difference only in a small offset.
            const frames = offsetS * rate + Math.max(0, startS * rate - Math.floor(startS * rate + 1e-4))
            shift = Math.floor(frames)
            box.waveformOffset.setValue((frames - shift) / rate)
        }
        return {
            id, sample, channels, shift, offsetS, loop, startS, endS: tempoMap.ppqnToSeconds(complete),
            start: position, end: complete, origin: position - loopOffset, muted: region.mute,
            lane: idOf(targetOf(box.regions)!.box)
        }
    }
}

/** How many channels may be streamed at once. The regions of a lane take turns. */
export const widthOf = (streams: ReadonlyArray<Stream>): number => {
    const lanes = new Map<string, number>()
    streams.forEach(({lane, channels}) => lanes.set(lane, Math.max(channels, lanes.get(lane) ?? 0)))
    return [...lanes.values()].reduce((sum, channels) => sum + channels, 0)
}
