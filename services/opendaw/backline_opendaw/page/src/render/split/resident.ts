// The last pass's tracks stay in the page while they are few and short enough. Fetching them again
// would take longer than mixing them.
import {CHUNK_FRAMES, PARCEL_FLOATS} from "./chunks"

export class ResidentTrack {
    readonly #audio: Float32Array
    /** How many chunks it has been given. */
    held = 0

    constructor(readonly chunks: number) {
        this.#audio = new Float32Array(new SharedArrayBuffer(chunks * PARCEL_FLOATS * Float32Array.BYTES_PER_ELEMENT))
    }

    put(first: number, chunks: Array<Float32Array>): void {
        chunks.forEach((chunk, number) => this.#audio.set(chunk, (first + number) * PARCEL_FLOATS))
        this.held += chunks.length
    }

    view(first: number, chunks: number): Array<Float32Array> {
        return Array.from({length: chunks}, (_, number) => (first + number) * PARCEL_FLOATS)
            .map(at => this.#audio.subarray(at, at + 1 + this.#audio[at] * CHUNK_FRAMES))
    }
}

let resident = new Map<string, ResidentTrack>()

/** A place for each key, and none for any other. A track that is `stale` or not whole starts empty. */
export const reside = (keys: Array<string>, stale: Array<string>, chunks: number): Array<ResidentTrack> => {
    const spare = [...resident].filter(([key, track]) => !keys.includes(key) && track.chunks === chunks)
    const place = (key: string): ResidentTrack => {
        const known = resident.get(key)
        // Shared memory is slow to be collected, so it is used again.
        const track = known?.chunks === chunks ? known : spare.pop()?.[1] ?? new ResidentTrack(chunks)
        if (track !== known || track.held !== chunks || stale.includes(key)) {track.held = 0}
        return track
    }
    resident = new Map(keys.map(key => [key, place(key)]))
    return [...resident.values()]
}
