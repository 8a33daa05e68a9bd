// The engine's stock worker, which also says when the amp's module is ready. That is the only one
// that it instantiates asynchronously.
import "engine-internals/wasm-offline-worker"
import {AMP_CHANNEL} from "./amps"

const instantiate = WebAssembly.instantiate as (...parts: Array<unknown>) => Promise<unknown>

WebAssembly.instantiate = ((...parts: Array<unknown>) => instantiate(...parts).finally(
    // The models are applied in the promise's own continuations, which all come before a timer.
    () => setTimeout(() => new BroadcastChannel(AMP_CHANNEL).postMessage(null)))) as never
