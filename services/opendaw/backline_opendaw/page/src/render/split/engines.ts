// The engines of a split pass, each in a worker that ends with its program and so frees its memory.
import {UUID} from "@opendaw/lib-std"
import {EngineSettingsSchema} from "@opendaw/studio-adapters"
import {Project} from "@opendaw/studio-core"
import {served} from "../../environment"
import {fetchSample, isAbsent} from "../../loaders"
import {loadSoundfont} from "../soundfonts"
import {Program} from "./division"
import {engineModules} from "./modules"
import {Answer, Played, Point, Start, Step} from "./protocol"
import {Stream, Streams, widthOf} from "./streams"

export type Part = {program: Program, streams: Streams, rate: number, taps: Array<string>, point: Point, click: boolean}

const loadAssets = async (project: Project, {program: {samples, soundfonts}, streams, rate}: Part) => {
    const assets: Start["assets"] = new Map()
    const keep = (id: string, loading: Promise<object>) => loading.then(
        asset => assets.set(id, asset), error => isAbsent(error) || Promise.reject(error))
    await Promise.all([
        ...samples.filter(id => streams.among([id]).length === 0).map(id => keep(id, fetchSample(UUID.parse(id), rate))),
        ...soundfonts.map(id => keep(id, loadSoundfont(UUID.parse(id), project)))
    ])
    return assets
}

export class Engine {
    readonly #worker = new Worker(served("split-worker.js"), {type: "module"})
    /** By first chunk: settled once the worker has been given all that comes before it. */
    readonly #turns = new Map<number, PromiseWithResolvers<void>>()
    #streams!: Streams
    #own: Array<Stream> = []

    /** Gives how many channels of samples each step may fetch. */
    async start(project: Project, part: Part): Promise<number> {
        const {program: {boxes, feeds, scripts}, rate, taps, point} = part
        const click = part.click ? EngineSettingsSchema.parse({}).metronome : undefined
        this.#streams = part.streams
        this.#own = part.streams.among(part.program.samples)
        const streamed = this.#own.map(({id}) => id), position = project.tempoMap.secondsToPPQN(part.streams.start / rate)
        const assets = await loadAssets(project, part)
        await this.#ask({modules: await engineModules(), rate, boxes, feeds, scripts, assets, streamed, position, taps, point, click})
        this.#turn(0).resolve()
        return widthOf(this.#own)
    }

    /** Steps may overlap, so that one's audio travels while another is rendered. */
    async step(first: number, step: Omit<Step, "windows">): Promise<Played> {
        const windows = await this.#streams.fetch(this.#own, first, step.chunks)
        await this.#turn(first).promise
        const answer = this.#ask({...step, windows}, [step.spent, step.room, windows.audio])
        this.#turns.delete(first)
        this.#turn(first + step.chunks).resolve()
        return (await answer)!
    }

    stop(): void {this.#worker.terminate()}

    #turn(chunk: number): PromiseWithResolvers<void> {
        if (!this.#turns.has(chunk)) {this.#turns.set(chunk, Promise.withResolvers())}
        return this.#turns.get(chunk)!
    }

    async #ask(message: Start | Step, moved: Array<ArrayBuffer> = []): Promise<Played | undefined> {
        const {port1, port2} = new MessageChannel()
        this.#worker.postMessage(message, [port2, ...moved])
        const {played, failure} = await new Promise<Answer>(resolve => port1.onmessage = ({data}) => resolve(data))
        port1.close()
        if (failure !== undefined) {throw new Error(failure)}
        return played
    }
}
