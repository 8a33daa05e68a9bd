// A change is the engine's own record of one transaction. It can be played in either direction.
import {BoxGraph, optimizeUpdates, Update, Updates} from "@opendaw/lib-box"
import {ByteArrayInput, ByteArrayOutput} from "@opendaw/lib-std"

const CHUNK = 0x8000

export const toBase64 = (buffer: ArrayBufferLike): string => {
    const bytes = new Uint8Array(buffer)
    let binary = ""
    for (let at = 0; at < bytes.length; at += CHUNK) {
        binary += String.fromCharCode.apply(null, bytes.subarray(at, at + CHUNK) as never)
    }
    return btoa(binary)
}

export const fromBase64 = (text: string): ArrayBuffer => {
    const binary = atob(text)
    const bytes = new Uint8Array(binary.length)
    for (let at = 0; at < bytes.length; at++) {bytes[at] = binary.charCodeAt(at)}
    return bytes.buffer
}

/**
 * Runs `modify` as one transaction. The engine reports a new box's pointers only when the
 * transaction ends, so `modify` must not move or delete a box that it has made.
 */
export const record = (graph: BoxGraph, modify: () => void): ReadonlyArray<Update> => {
    const updates: Array<Update> = []
    const subscription = graph.subscribeToAllUpdates({onUpdate: update => updates.push(update)})
    try {
        graph.beginTransaction()
        modify()
        graph.endTransaction()
    } finally {
        subscription.terminate()
    }
    return optimizeUpdates(updates)
}

export const encodeChange = (updates: ReadonlyArray<Update>): string => {
    const output = ByteArrayOutput.create()
    output.writeInt(updates.length)
    updates.forEach(update => update.write(output))
    return toBase64(output.toArrayBuffer())
}

export type Playback = {change: string, backward: boolean}

/** `look` sees the updates before they are played, and again after. */
export const play = (
    graph: BoxGraph, {change, backward}: Playback, look?: (updates: ReadonlyArray<Update>) => void
): void => {
    const updates = Updates.decode(new ByteArrayInput(fromBase64(change)))
    look?.(updates)
    graph.beginTransaction()
    if (backward) {
        updates.toReversed().forEach(update => update.inverse(graph))
    } else {
        updates.forEach(update => update.forward(graph))
    }
    graph.endTransaction()
    look?.(updates)
}
