// Buffers for audio on its way, used again and again: fresh memory costs more than filling it.
import {fetchAsset} from "../../loaders"

const MAX_KEPT_BYTES = 64 * 2 ** 20

/** The smallest first. */
const kept: Array<ArrayBuffer> = []

export const roomFor = (bytes: number): ArrayBuffer => {
    const at = kept.findIndex(({byteLength}) => byteLength >= bytes)
    // Rounded up, so that it fits the next step too. Pages that are never touched take no memory.
    return at < 0 ? new ArrayBuffer(2 ** Math.ceil(Math.log2(bytes))) : kept.splice(at, 1)[0]
}

export const giveBack = (...rooms: Array<ArrayBuffer>): void => {
    kept.push(...rooms.filter(({byteLength}) => byteLength > 0))
    kept.sort((a, b) => a.byteLength - b.byteLength)
    while (kept.reduce((sum, {byteLength}) => sum + byteLength, 0) > MAX_KEPT_BYTES) {kept.shift()}
}

export const fetchInto = async (address: string): Promise<Float32Array<ArrayBuffer>> => {
    const {body, headers} = await fetchAsset(address)
    const bytes = Number(headers.get("Content-Length")), reader = body!.getReader({mode: "byob"})
    let room = roomFor(bytes)
    for (let at = 0; at < bytes;) {
        const {value, done} = await reader.read(new Uint8Array(room, at, bytes - at))
        if (done) {throw new Error("the tracks' audio was cut short")}
        room = value.buffer
        at += value.length
    }
    return new Float32Array(room, 0, bytes / Float32Array.BYTES_PER_ELEMENT)
}
