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
    /** By id. A file that the workspace lacks has no entry. */
    assets: Map<string, AudioData | object>
    taps: Array<string>
    point: Point
    click?: {gain: number, beatSubDivision: number, monophonic: boolean}
}

/** `input` holds the chunks of each feed in turn, and the answer those of each tap. */
export type Step = {chunks: number, input: ArrayBuffer}

export type Answer = {audio?: ArrayBuffer, failure?: string}
