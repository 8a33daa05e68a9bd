// What the page and an engine's worker tell each other. Each message brings a port for its answer.
import {AudioData} from "@opendaw/lib-dsp"
import type {WasmEngineModules} from "engine-internals/boot"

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

/** `inputs` has each feed's chunks. Those that are not in shared memory are in `spent`, which is handed back. */
export type Step = {chunks: number, inputs: Array<Array<Float32Array>>, windows: Windows, room: ArrayBuffer, spent: ArrayBuffer}

/** `audio` is a parcel in the step's `room`, with a chunk of each tap in turn. */
export type Played = {audio: Float32Array<ArrayBuffer>, spent: ArrayBuffer}

export type Answer = {played?: Played, failure?: string}
