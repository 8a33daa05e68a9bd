// Lets an engine play a sample of which only a window is in its memory.
//
// For each block the engine looks up a sample's address and length, and reads frame i of channel c
// at address + 4 * (c * length + i). No call sets that address, so it is found and overwritten with
// the one at which the sample would begin if all of it lay around the window.
import {UUID} from "@opendaw/lib-std"
import type {EngineExports} from "engine-internals/engine-exports"
import {Windows} from "./protocol"

const FLOAT_BYTES = 4
/** Addresses wrap at 4 GiB, so this much more length leaves the second channel where it is. */
const WRAPPING_FRAMES = 3 * 2 ** 30

/** What such a sample is loaded as, until its first window. */
export const PLACEHOLDER = {numberOfFrames: 1, numberOfChannels: 1, sampleRate: 48_000, frames: [new Float32Array(1)]}

export class SampleWindows {
    readonly #handles = new Map<string, number>()
    /** By handle, the word of the memory that holds the sample's address. */
    readonly #words = new Map<number, number>()
    #open: Array<number> = []

    constructor(readonly engine: EngineExports, readonly memory: WebAssembly.Memory, readonly rate: number) {}

    /** Load samples through this, so that their handles become known. */
    get watchedEngine(): EngineExports {
        const sample_take_request = (place: number): number => {
            const handle = this.engine.sample_take_request(place)
            const id = new Uint8Array(this.memory.buffer, place, UUID.length).slice()
            if (handle >= 0) {this.#handles.set(UUID.toString(id), handle)}
            return handle
        }
        return {...this.engine, sample_take_request}
    }

    /** Call it once the samples are loaded. */
    locate(ids: ReadonlyArray<string>): void {
        if (ids.length === 0) {return}
        const answer = this.engine.input_reserve(16), words = new Uint32Array(this.memory.buffer)
        const addressOf = (handle: number): number => {
            this.engine.host_resolve_sample(handle, answer)
            return new DataView(this.memory.buffer).getUint32(answer, true)
        }
        this.#open = ids.flatMap(id => this.#handles.get(id) ?? [])
        const sought = new Map(this.#open.map(handle => [addressOf(handle), handle]))
        const low = Math.min(...sought.keys()), high = Math.max(...sought.keys())
        for (let at = 0; at < words.length && sought.size > 0; at++) {
            const address = words[at]
            if (address < low || address > high || !sought.has(address)) {continue}
            // Copies of it lie about. The one that counts changes the engine's answer.
            const handle = sought.get(address)!
            words[at] = address + FLOAT_BYTES
            const counts = addressOf(handle) !== address
            if (words[at] === address + FLOAT_BYTES) {words[at] = address}
            if (counts) {
                this.#words.set(handle, at)
                sought.delete(address)
            }
        }
        if (sought.size > 0) {throw new Error("the engine keeps its samples in an unknown way")}
    }

    /** A sample that is given no window is silent. */
    show({places, audio}: Windows): void {
        const {engine, memory, rate} = this
        this.#open.forEach(handle => engine.sample_set_ready(handle, 0, 1, rate))
        this.#open = []
        if (places.length === 0) {return}
        // The engine does not use its input buffer while it renders.
        let address = engine.input_reserve(audio.byteLength + FLOAT_BYTES * (places.length + 1)) >>> 0
        address += -address & FLOAT_BYTES - 1
        let taken = 0
        for (const {id, first, frames, channels} of places) {
            const handle = this.#handles.get(id)!, window = new Float32Array(audio, taken, frames * channels)
            // The engine could take an address of 0 for no sample.
            if ((address - FLOAT_BYTES * first) >>> 0 === 0) {address += FLOAT_BYTES}
            new Float32Array(memory.buffer, address, window.length).set(window)
            new Uint32Array(memory.buffer)[this.#words.get(handle)!] = address - FLOAT_BYTES * first
            engine.sample_set_ready(handle, channels === 1 ? Math.max(0, first + frames) : WRAPPING_FRAMES + frames, channels, rate)
            this.#open.push(handle)
            address += window.byteLength
            taken += window.byteLength
        }
    }
}
