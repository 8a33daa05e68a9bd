// The stock loaders copy every asset into browser storage, keep it in memory and remember a
// failure for ever; the soundfont one never reports a failure to a late subscriber, which hangs
// a render. These fetch when asked, keep nothing and always answer.
import {AudioData} from "@opendaw/lib-dsp"
import {Observer, Option, Subscription, Terminable, UUID} from "@opendaw/lib-std"
import {SampleLoaderManager, SoundfontLoaderManager} from "@opendaw/studio-adapters"

// The engine logs this reason, and Python knows it by its words.
const ABSENT = "the file is not in the workspace"

type State = {type: "idle"} | {type: "loaded"} | {type: "error", reason: string}

export class OnDemandLoader<T> {
    readonly peaks = Option.None
    readonly meta = Option.None
    data: Option<T> = Option.None
    state: State = {type: "idle"}

    constructor(readonly uuid: UUID.Bytes, private readonly load: () => Promise<T> | undefined) {}

    get soundfont(): Option<T> {return this.data}

    subscribe(observer: Observer<State>): Subscription {
        this.load()?.then(data => {
            this.data = Option.wrap(data)
            this.state = {type: "loaded"}
        }, error => {
            this.state = {type: "error", reason: String(error)}
        }).then(() => observer(this.state))
        return Terminable.Empty
    }

    invalidate(): void {}
}

export const sampleUrl = (uuid: UUID.Bytes): string => `samples/${UUID.toString(uuid)}`

export const soundfontUrl = (uuid: UUID.Bytes): string => `soundfonts/${UUID.toString(uuid)}`

export const isAbsent = (error: unknown): boolean => error instanceof Error && error.message === ABSENT

// Only a full collection frees a Blob, and their bytes do not bring one on.
const COLLECT_AFTER_BYTES = 48 * 2 ** 20
declare const gc: (options: {type: "major", execution: "async"}) => Promise<void>
let uncollectedBytes = 0

/** A Blob is many times faster than a typed array. */
export const postAudio = async (to: string, parts: Array<BlobPart>): Promise<void> => {
    const body = new Blob(parts)
    const {ok} = await fetch(to, {method: "POST", body})
    if (!ok) {throw new Error("the rendered audio was not accepted")}
    uncollectedBytes += body.size
    if (uncollectedBytes > COLLECT_AFTER_BYTES) {
        uncollectedBytes = 0
        void gc({type: "major", execution: "async"})
    }
}

export const fetchAsset = async (url: string, request?: RequestInit): Promise<Response> => {
    const response = await fetch(url, request)
    if (!response.ok) {throw new Error(response.status === 404 ? ABSENT : await response.text())}
    return response
}

export const fetchSample = async (uuid: UUID.Bytes, rate?: number): Promise<AudioData> => {
    const response = await fetchAsset(sampleUrl(uuid) + (rate === undefined ? "" : `?rate=${rate}`))
    const numberOfChannels = Number(response.headers.get("X-Channels"))
    const planar = new Float32Array(await response.arrayBuffer())
    const length = planar.length / numberOfChannels
    const audio = AudioData.create(Number(response.headers.get("X-Rate")), length, numberOfChannels)
    audio.frames.forEach((channel, i) => channel.set(planar.subarray(i * length, (i + 1) * length)))
    return audio
}

/**
 * Every region subscribes to its sample, for a waveform that nobody draws here. So `load` gives
 * nothing unless the audio is really wanted at that moment.
 */
export const createSampleManager = (load: (uuid: UUID.Bytes) => Promise<AudioData> | undefined): SampleLoaderManager => ({
    getOrCreate: uuid => new OnDemandLoader(uuid, () => load(uuid)),
    register: () => Terminable.Empty,
    record: () => {},
    invalidate: () => {},
    remove: () => {}
})

/** Editing needs no soundfont, so only the render page loads them. */
export const soundfontManager: SoundfontLoaderManager = {
    getOrCreate: uuid => new OnDemandLoader<never>(uuid, () => Promise.reject(ABSENT)),
    invalidate: () => {},
    remove: () => {}
}
