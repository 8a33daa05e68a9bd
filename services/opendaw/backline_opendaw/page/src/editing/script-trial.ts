// Runs a script for a moment before it is stored, in a worker that can be stopped.
import {ScriptDeclaration} from "@opendaw/studio-adapters"
import {Refusal} from "../refusal"

const DEADLINE_MS = 4000

type Trial = {type: string, params: Array<[string, number]>, samples: Array<string>}

/** Becomes the worker's code, so it can use nothing from this file. */
const DRIVER = `(create, {type, params, samples}) => {
    if (typeof create !== "function") {throw new Error("it must define a class named Processor")}
    const processor = new create()
    if (typeof processor.process !== "function") {throw new Error("its Processor has no process method")}
    if (type === "Apparat") {processor.samples = Object.fromEntries(samples.map(label => [label, null]))}
    params.forEach(([label, value]) => processor.paramChanged?.(label, value))
    const stereo = fill => [0, 1].map(() => Float32Array.from({length: 128}, (_, at) => fill(at)))
    processor.noteOn?.(60, 0.8, 0, 1)
    for (let index = 0; index < 16; index++) {
        const [from, to] = [index * 5.12, (index + 1) * 5.12]
        const block = {index, s0: 0, s1: 128, p0: from, p1: to, from, to, bpm: 120, flags: 5}
        const out = stereo(() => 0)
        if (index === 8) {processor.noteOff?.(1)}
        if (type === "Spielwerk") {
            const note = {gate: index === 0, id: 1, position: from, duration: 40, pitch: 60, velocity: 0.8, cent: 0}
            for (const _ of processor.process(block, (index % 8 === 0 ? [note] : []).values())) {}
        } else {
            processor.process(type === "Apparat" ? out : {src: stereo(at => Math.sin(at / 4) / 4), out}, block)
        }
        if (!out.every(channel => channel.every(Number.isFinite))) {throw new Error("its output is not a number")}
    }
    postMessage("done")
}`

const declarations = (type: string, code: string): Trial => {
    try {
        ScriptDeclaration.parsePassThrough(code)
        return {
            type,
            params: ScriptDeclaration.parseParams(code).map(({label, defaultValue}) => [label, defaultValue]),
            samples: ScriptDeclaration.parseSamples(code).map(({label}) => label)
        }
    } catch (error) {
        throw new Refusal("invalid_argument", `The script was not stored. ${(error as Error).message.slice(0, 300)}`)
    }
}

export const tryScript = async ({type, code}: {type: string, code: string}): Promise<void> => {
    const trial = JSON.stringify(declarations(type, code))
    // The script starts on the worker's first line, so that errors carry its own line numbers.
    const source = `"use strict"; globalThis.sampleRate = 48000; const __create = (function () {${code}
        \n;return typeof Processor === "undefined" ? undefined : Processor})(); (${DRIVER})(__create, ${trial})`
    const url = URL.createObjectURL(new Blob([source], {type: "text/javascript"}))
    const worker = new Worker(url)
    const {promise, resolve} = Promise.withResolvers<string | null>()
    const timer = setTimeout(() => resolve(`It was still running after ${DEADLINE_MS / 1000} s. Look for a loop that never ends.`), DEADLINE_MS)
    worker.onmessage = () => resolve(null)
    worker.onerror = event => {
        event.preventDefault()
        const where = event.lineno <= code.split("\n").length ? `Line ${event.lineno}: ` : ""
        resolve(where + (event.message ?? "It could not be loaded.").replace(/^Uncaught (Error: )?/, "").slice(0, 300))
    }
    const fault = await promise
    clearTimeout(timer)
    worker.terminate()
    URL.revokeObjectURL(url)
    if (fault !== null) {throw new Refusal("invalid_argument", `The script was not stored. ${fault}`)}
}
