// One engine, playing one program. Unlike the stock worker it can be fed audio as it goes.
import {RenderQuantum} from "@opendaw/lib-dsp"
import {UUID} from "@opendaw/lib-std"
import {drainResourceRequests, instantiateWasmEngine} from "engine-internals/boot"
import type {EngineExports} from "engine-internals/engine-exports"
import {createEngineMemory} from "engine-internals/engine-modules"
import {ScriptBridges} from "engine-internals/script-bridge"
import {CHUNK_FRAMES, pack} from "./chunks"
import {Answer, Played, Start, Step} from "./protocol"
import {PLACEHOLDER, SampleWindows} from "./windows"

const WITH_EFFECTS_AND_SENDS = 1 | 2
const POINT_FLAGS = {wet: 0, dry: 4, before_fader: 8}
const FLOAT_BYTES = 4
const FIRST_FEED = 2 ** 24

const memory = createEngineMemory()
let engine: EngineExports
let sampleWindows: SampleWindows
/** For each tap, the chunk that is being rendered. */
let tapped: Array<Float32Array>
let heap = new Float32Array(0)
const feed = {inputs: new Array<Float32Array>(), at: 0}

/** Growing the memory empties every view of it. */
const floats = (): Float32Array => heap.length > 0 ? heap : heap = new Float32Array(memory.buffer)

const playFeed = (chunk: Float32Array, left: number, right: number): void => {
    const heap = floats(), channels = chunk[0], from = 1 + feed.at, next = from + (channels - 1) * CHUNK_FRAMES
    if (channels === 0) {
        heap.fill(0, left, left + RenderQuantum).fill(0, right, right + RenderQuantum)
        return
    }
    for (let at = 0; at < RenderQuantum; at++) {
        heap[left + at] = chunk[from + at]
        heap[right + at] = chunk[next + at]
    }
}

/** A feed is a scripted instrument with no script. Its handle lies above those of real ones. */
const playFeeds = (feeds: ReadonlyArray<string>): void => {
    const scripted = ScriptBridges.prototype.imports
    ScriptBridges.prototype.imports = function () {
        const stock = scripted.call(this) as Record<string, (...numbers: Array<number>) => number>
        return {
            ...stock,
            host_script_create: (id: number, kind: number, state: number) => {
                const number = feeds.indexOf(UUID.toString(new Uint8Array(memory.buffer, id, UUID.length).slice()))
                return number < 0 ? stock.host_script_create(id, kind, state) : FIRST_FEED + number
            },
            host_script_audio: (...numbers: Array<number>) => {
                if (numbers[0] < FIRST_FEED) {return stock.host_script_audio(...numbers)}
                playFeed(feed.inputs[numbers[0] - FIRST_FEED], numbers[3] >>> 2, numbers[4] >>> 2)
                return 0
            }
        }
    }
}

const send = (bytes: Uint8Array): void => {
    const pointer = engine.input_reserve(bytes.length)
    new Uint8Array(memory.buffer, pointer, bytes.length).set(bytes)
}

const start = async ({modules, rate, boxes, feeds, scripts, assets, ...heard}: Start): Promise<void> => {
    const {streamed, position, taps, point, click} = heard
    streamed.forEach(id => assets.set(id, PLACEHOLDER))
    const asset = async (id: UUID.Bytes) => assets.get(UUID.toString(id)) ?? Promise.reject()
    const deviceMessage = (_id: string, message: string) => {throw new Error(message)}
    const client = {fetchAudio: asset, fetchSoundfont: asset, log: () => {}, deviceMessage} as never
    Object.assign(globalThis, {sampleRate: rate})
    scripts.forEach(code => new Function(code)())
    playFeeds(feeds)
    engine = instantiateWasmEngine(modules, memory, rate, client)
    engine.set_metronome_enabled(click ? 1 : 0)
    if (click) {
        engine.set_metronome_gain(click.gain)
        engine.set_metronome_beat_sub_division(click.beatSubDivision)
        engine.set_metronome_monophonic(click.monophonic ? 1 : 0)
    }
    send(new Uint8Array(boxes))
    if (engine.apply_updates(boxes.byteLength) !== 0) {throw new Error("the engine refused the boxes")}
    const flags = WITH_EFFECTS_AND_SENDS | POINT_FLAGS[point]
    send(Uint8Array.from(taps.flatMap(unit => [...UUID.parse(unit), flags, 0, 0, 0])))
    engine.set_stem_export(taps.length, click ? 1 : 0)
    tapped = Array.from({length: taps.length + (click ? 1 : 0)}, () => new Float32Array(2 * CHUNK_FRAMES))
    if (engine.bind() !== 0) {throw new Error("the engine found no timeline")}
    const loading = new Set<Promise<unknown>>()
    sampleWindows = new SampleWindows(engine, memory, rate)
    drainResourceRequests(sampleWindows.watchedEngine, memory, client, loading, rate, error => {throw error})
    await Promise.all(loading)
    assets.clear()
    sampleWindows.locate(streamed)
    if (position > 0) {engine.set_position(position)}
    engine.play()
}

const renderChunk = (): void => {
    for (feed.at = 0; feed.at < CHUNK_FRAMES; feed.at += RenderQuantum) {
        engine.render()
        let from = (engine.stem_output_ptr() >>> 0) / FLOAT_BYTES
        for (const chunk of tapped) {
            chunk.set(floats().subarray(from, from += RenderQuantum), feed.at)
            chunk.set(floats().subarray(from, from += RenderQuantum), feed.at + CHUNK_FRAMES)
        }
    }
}

const step = ({chunks, inputs, windows, room, spent}: Step): Played => {
    sampleWindows.show(windows)
    const parcel = new Float32Array(room)
    let length = 0
    for (let number = 0; number < chunks; number++) {
        feed.inputs = inputs.map(input => input[number])
        renderChunk()
        for (const chunk of tapped) {length = pack(chunk, parcel, length)}
    }
    return {audio: parcel.subarray(0, length), spent}
}

onmessage = async ({data, ports: [port]}: MessageEvent<Start | Step>) => {
    try {
        const played = "chunks" in data ? step(data) : await start(data) ?? undefined
        port.postMessage({played} satisfies Answer, played ? [played.audio.buffer, played.spent] : [])
    } catch (error) {
        port.postMessage({failure: String(error)} satisfies Answer)
    }
}
