import {Option} from "@opendaw/lib-std"
import {ProjectSkeleton} from "@opendaw/studio-adapters"
import {ProjectEnv, ProjectMigration, SampleService, Workers} from "@opendaw/studio-core"
import {WasmEngine} from "@opendaw/studio-core-wasm"
import {createSampleManager, fetchSample, soundfontManager} from "./loaders"

// Nothing plays live, so no audio device is opened and no worklet is installed.
const audioContext = new OfflineAudioContext(2, 128, 48_000) as unknown as AudioContext

export const env: ProjectEnv = {
    audioContext,
    audioWorklets: undefined as unknown as ProjectEnv["audioWorklets"],
    sampleManager: createSampleManager(() => undefined),
    soundfontManager,
    sampleService: new SampleService(audioContext, {detect: async () => Option.None}),
    // It only imports into browser storage, which is never used.
    soundfontService: undefined as unknown as ProjectEnv["soundfontService"]
}

/** Brings a file of any age up to date. An old one may need a sample read for its length. */
export const migrate = (skeleton: ProjectSkeleton): Promise<void> =>
    ProjectMigration.migrate({...env, sampleManager: createSampleManager(fetchSample)}, skeleton)

export const served = (name: string): string => new URL(name, location.href).href

export const engineFolder = (): string => served(".").replace(/\/$/, "")

/** Enough to load a project and render it. */
export const installEngine = (): void => {
    if (!crossOriginIsolated) {throw new Error("the page is not cross-origin isolated")}
    // The engine narrates every step there, and each line would be sent to Python.
    console.debug = () => {}
    WasmEngine.install({
        processorUrl: served("wasm-processor.js"),
        offlineWorkerUrl: served("stock-worker.js"),
        wasmUrl: engineFolder()
    })
}

/** The engine's background workers, for storage, peaks and transients. */
export const installWorkers = (): Promise<void> => Workers.install(served("workers-main.js"))
