// What the page and an engine's worker tell each other. Each message brings a port for its answer.
import {AudioData} from "@opendaw/lib-dsp"
import type {WasmEngineModules} from "engine-internals/boot"

/** Audio travels in chunks: this many float32 of the left channel, then of the right. */
export const CHUNK_FRAMES = 16_384

export type Point = "wet" | "dry" | "before_fader"

export type Start = {
    modules: WasmEngineModules
    rate: number
    boxes: ArrayBuffer
    feeds: Array<string>
    /** The code of its built-in devices. */
    scripts: Array<string>
    /** By id. A file that the workspace lacks has no entry. */
    assets: Map<string, AudioData | object>
    /** The files among them that get their audio in windows. */
    streamed: Array<string>
    /** Where it begins to play, in pulses. */
    position: number
    taps: Array<string>
    point: Point
    click?: {gain: number, beatSubDivision: number, monophonic: boolean}
}

/** `audio` has each place's frames in turn, channel by channel. */
export type Windows = {places: Array<{id: string, first: number, frames: number, channels: number}>, audio: ArrayBuffer}

/** `inputs` has each feed's chunks. The answer holds those of each tap in turn. */
export type Step = {chunks: number, inputs: Array<Float32Array>, windows: Windows}

export type Answer = {audio?: ArrayBuffer, failure?: string}
