// A chunk is this many float32 of the left channel, then of the right. It keeps one channel if both
// are the same, and none if it is silent. `render/chunks.py` reads and writes the same parcels.
export const CHUNK_FRAMES = 16_384
/** The most that a chunk takes in a parcel, where the count of its channels comes first. */
export const PARCEL_FLOATS = 1 + 2 * CHUNK_FRAMES
/** -180 dB. A tail would take minutes to reach zero, and some devices never let it. */
const SILENCE = 1e-9

/** What is not a number is not silent, so that it is found and reported. */
export const isSilent = (audio: Float32Array, from: number, frames: number): boolean => {
    for (let at = from; at < from + frames; at++) {
        if (!(Math.abs(audio[at]) < SILENCE)) {return false}
    }
    return true
}

const channelsIn = (chunk: Float32Array): number => {
    if (isSilent(chunk, 0, chunk.length)) {return 0}
    for (let at = 0; at < CHUNK_FRAMES; at++) {
        if (chunk[at] !== chunk[at + CHUNK_FRAMES]) {return 2}
    }
    return 1
}

/** Writes a chunk of two channels into a parcel, and gives the place after it. */
export const pack = (chunk: Float32Array, parcel: Float32Array, at: number): number => {
    const channels = parcel[at] = channelsIn(chunk)
    parcel.set(chunk.subarray(0, channels * CHUNK_FRAMES), at + 1)
    return at + 1 + channels * CHUNK_FRAMES
}

/** Each chunk of a parcel as a parcel of its own, in the same memory. */
export const chunksOf = (parcel: Float32Array): Array<Float32Array> => {
    const chunks: Array<Float32Array> = []
    for (let at = 0; at < parcel.length;) {chunks.push(parcel.subarray(at, at += 1 + parcel[at] * CHUNK_FRAMES))}
    return chunks
}
