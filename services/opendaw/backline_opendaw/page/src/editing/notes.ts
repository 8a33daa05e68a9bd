import {LoopableRegion} from "@opendaw/lib-dsp"
import {UUID} from "@opendaw/lib-std"
import {ColorCodes, NoteEventBoxAdapter, TrackType} from "@opendaw/studio-adapters"
import {NoteClipBox, NoteEventBox, NoteEventCollectionBox, NoteRegionBox, TrackBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {eventBoxes} from "../helpers"
import {Refusal} from "../refusal"
import {boxOf, repoint, setValues} from "./boxes"

/** Times are pulses from the start of the song. Velocity runs from 1 to 127. */
type Note = [start: number, length: number, pitch: number, velocity: number, cents: number, chance: number]
type Placed = {event: NoteEventBox, start: number}

// Bounds the work that a loop of a few pulses in a very long region could ask for.
const MAX_UNROLLED = 200_000

type Holder = NoteRegionBox | NoteClipBox

const originOf = (holder: Holder): number => holder instanceof NoteClipBox ? 0 : holder.position.getValue()

const collectionOf = (region: Holder): NoteEventCollectionBox =>
    region.events.targetVertex.unwrap().box.asBox(NoteEventCollectionBox)

/** Each time that the region plays one of its events, as the engine's sequencer finds them. */
export const unroll = (region: Holder): Array<Placed> => {
    const position = originOf(region)
    const span = {
        position,
        complete: position + region.duration.getValue(),
        loopOffset: region instanceof NoteClipBox ? 0 : region.loopOffset.getValue(),
        loopDuration: (region instanceof NoteClipBox ? region.duration : region.loopDuration).getValue()
    }
    const events = collectionOf(region).events.pointerHub.incoming().map(({box}) => box as NoteEventBox)
    const passes = Math.ceil(region.duration.getValue() / span.loopDuration)
    if (span.loopDuration > 0 && passes * Math.max(events.length, 1) > MAX_UNROLLED) {
        throw new Refusal("limit_exceeded", `A looped region plays over ${MAX_UNROLLED} notes, which is the limit.`)
    }
    return Array.from(LoopableRegion.locateLoops(span, span.position, span.complete)).flatMap(pass =>
        events.map(event => ({event, start: pass.rawStart + event.position.getValue()}))
            .filter(({start}) => pass.resultStart <= start && start < pass.resultEnd))
}

const asNote = ({event, start}: Placed): Note => [
    start,
    Math.max(1, event.duration.getValue()),
    event.pitch.getValue(),
    Math.min(127, Math.max(1, Math.round(event.velocity.getValue() * 127))),
    Number(event.cent.getValue().toPrecision(6)),
    event.chance.getValue()
]

export const playedNotes = (region: Holder): Array<Note> => unroll(region).map(asNote)

const isPlain = (region: NoteRegionBox, played: ReadonlyArray<Placed>): boolean =>
    region.loopOffset.getValue() === 0
    && region.loopDuration.getValue() >= region.duration.getValue()
    && collectionOf(region).owners.pointerHub.size() === 1
    && collectionOf(region).events.pointerHub.size() === played.length

const fill = (region: NoteRegionBox, played: ReadonlyArray<Placed>): void => {
    const collection = NoteEventCollectionBox.create(region.graph, UUID.generate())
    for (const {event, start} of played) {
        NoteEventBox.create(region.graph, UUID.generate(), box => {
            for (const name of ["duration", "pitch", "velocity", "cent", "chance", "playCount", "playCurve"] as const) {
                box[name].setValue(event[name].getValue())
            }
            box.position.setValue(start - region.position.getValue())
            box.events.refer(collection.events)
        })
    }
    repoint(region.events, collection.owners)
    setValues(region, {loopOffset: 0, eventOffset: 0, loopDuration: region.duration.getValue()})
}

/** A note with a play count becomes that many notes, so that what is read is what plays. */
export const writeOutRepeats = (project: Project): void => {
    const repeated = project.boxGraph.boxes().filter(box => box instanceof NoteEventBox)
        .filter(box => box.playCount.getValue() > 1)
    if (repeated.reduce((sum, box) => sum + box.playCount.getValue(), 0) > MAX_UNROLLED) {
        throw new Error(`its repeated notes come to over ${MAX_UNROLLED}`)
    }
    project.editing.modify(() => repeated.forEach(box => project.boxAdapters.adapterFor(box, NoteEventBoxAdapter).consolidate()))
}

type Joining = {regions: Array<string>, position: number, duration: number}

type NewRegion = {lane: string, region: string, label: string, position: number, duration: number}

/** Notes that start from `clearFrom` up to `clearTo` go, as does any that a new note would double. */
type NoteChange = {region: string, clearFrom: number, clearTo: number, notes: Array<Note>}

export const noteSteps = {
    addRegion: (project: Project, {lane, region, label, position, duration}: NewRegion) => {
        const collection = NoteEventCollectionBox.create(project.boxGraph, UUID.generate())
        NoteRegionBox.create(project.boxGraph, UUID.parse(region), box => {
            const hue = ColorCodes.forTrackType(TrackType.Notes)
            setValues(box, {label, position, duration, loopDuration: duration, hue})
            box.events.refer(collection.owners)
            box.regions.refer(boxOf<TrackBox>(project, lane).regions)
        })
    },

    /** Gives a looped, trimmed or linked region its own copy of just the notes that it plays. */
    flatten: (project: Project, {region: id}: {region: string}) => {
        const region = boxOf<NoteRegionBox>(project, id)
        const played = unroll(region)
        if (isPlain(region, played)) {return}
        fill(region, played)
    },

    /** Makes the first region hold all that the regions play, over a new span. */
    joinNotes: (project: Project, {regions, position, duration}: Joining) => {
        const [first, ...others] = regions.map(id => boxOf<NoteRegionBox>(project, id))
        const played = [first, ...others].flatMap(unroll)
        setValues(first, {position, duration})
        fill(first, played)
        others.forEach(region => region.delete())
    },

    /** For a flat region. A note that is written again as it was is left alone. */
    changeNotes: (project: Project, {region: id, clearFrom, clearTo, notes}: NoteChange) => {
        const region = boxOf<Holder>(project, id)
        const collection = collectionOf(region)
        const origin = originOf(region)
        const wanted = new Map(notes.map(note => [note.join(), note]))
        const onsets = new Set(notes.map(([start, , pitch]) => `${start},${pitch}`))
        for (const event of eventBoxes(collection)) {
            const start = origin + event.position.getValue()
            const note = asNote({event, start})
            if (wanted.delete(note.join())) {continue}
            if ((clearFrom <= start && start < clearTo) || onsets.has(`${start},${note[2]}`)) {event.delete()}
        }
        for (const [start, length, pitch, velocity, cents, chance] of wanted.values()) {
            NoteEventBox.create(project.boxGraph, UUID.generate(), box => {
                box.position.setValue(start - origin)
                box.duration.setValue(length)
                box.pitch.setValue(pitch)
                box.velocity.setValue(velocity / 127)
                box.cent.setValue(cents)
                box.chance.setValue(chance)
                box.events.refer(collection.events)
            })
        }
    }
}
