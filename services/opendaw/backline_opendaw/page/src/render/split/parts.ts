// The operations that run a split pass. Its parts are the tracks, numbered from 0, and then the mix.
import {Project} from "@opendaw/studio-core"
import {toBase64} from "../../editing/changes"
import {postAudio} from "../../loaders"
import {chunksOf, PARCEL_FLOATS} from "./chunks"
import {Division} from "./division"
import {Engine, Part} from "./engines"
import {reside, ResidentTrack} from "./resident"
import {fetchInto, giveBack, roomFor} from "./rooms"

let project: Project
let parts: Array<Part> = []
let resident: Array<ResidentTrack> = []
const engines = new Map<number, Engine>()

/** What Python needs for each track's key. */
export const describeParts = (source: Project, {tracks, mix}: Division, heard: Omit<Part, "program">) => {
    project = source
    resident = []
    parts = tracks.map(({unit, program}) =>
        ({...heard, program, taps: [unit], point: "before_fader", click: false}))
    parts.push({...heard, program: mix})
    return Promise.all(tracks.map(async ({unit, program: {boxes, samples, soundfonts}}) => {
        const streams = heard.streams.among(samples)
        return {
            unit, digest: toBase64(await crypto.subtle.digest("SHA-256", boxes)), soundfonts,
            samples: [...new Set(samples.map(id => heard.streams.among([id])[0]?.sample ?? id))],
            shifts: streams.map(({shift}) => shift)
        }
    }))
}

/** Makes room for these tracks, and gives the numbers of those that it holds already. */
const holdTracks = ({keys, missing, chunks}: {keys: Array<string>, missing: Array<string>, chunks: number}) => {
    resident = reside(keys, missing, chunks)
    return [...resident.keys()].filter(part => resident[part].held > 0)
}

const postTrack = async ({part, first, chunks, to}: {part: number, first: number, chunks: number, to: string}) => {
    // A Blob cannot be made of shared memory.
    const parcel = new Float32Array(roomFor(chunks * PARCEL_FLOATS * Float32Array.BYTES_PER_ELEMENT))
    let length = 0
    for (const chunk of resident[part].view(first, chunks)) {
        parcel.set(chunk, length)
        length += chunk.length
    }
    await postAudio(to, [parcel.subarray(0, length)])
    giveBack(parcel.buffer)
}

const startPart = (part: number): Promise<number> => {
    engines.set(part, new Engine())
    return engines.get(part)!.start(project, parts[part])
}

/** `from` has a parcel with the chunks of each track in `sent`, in turn. A resident track's audio is not posted. */
type PartStep = {part: number, first: number, chunks: number, sent: Array<number>, from: string | null, to: string}

const stepPart = async ({part, first, chunks, sent, from, to}: PartStep): Promise<void> => {
    // A step that outlives its pass must not write into the next one's tracks.
    const engine = engines.get(part)!
    const fetched = from === null ? new Float32Array(0) : await fetchInto(from)
    if (engines.get(part) !== engine) {return}
    const arrived = chunksOf(fetched)
    const inputs = parts[part].program.feeds.map((_, track) => {
        if (!sent.includes(track)) {return resident[track].view(first, chunks)}
        const own = arrived.splice(0, chunks)
        resident[track]?.put(first, own)
        return own
    })
    const {taps, click} = parts[part]
    const room = roomFor((taps.length + Number(click)) * chunks * PARCEL_FLOATS * Float32Array.BYTES_PER_ELEMENT)
    const {audio, spent} = await engine.step(first, {chunks, inputs, room, spent: fetched.buffer})
    if (engines.get(part) !== engine) {return}
    if (part in resident) {resident[part].put(first, chunksOf(audio))} else {await postAudio(to, [audio])}
    giveBack(audio.buffer, spent)
}

const stopParts = (numbers: Array<number>): void => numbers.forEach(part => {
    engines.get(part)?.stop()
    engines.delete(part)
})

export const partOperations = {holdTracks, postTrack, startPart, stepPart, stopParts}
