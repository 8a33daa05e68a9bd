// The engine fetches the amp's module when it first meets a model, and meanwhile plays on without
// the amp. Its own `waitForLoading` does not cover that.

export const AMP_CHANNEL = "amp-ready"

/** Gives a function that waits for the amp's module, if an engine has asked for it. */
export const watchAmps = (): (() => Promise<unknown>) => {
    const channel = new BroadcastChannel(AMP_CHANNEL), stockFetch = fetch
    let loading: Promise<unknown> = Promise.resolve()
    globalThis.fetch = (address, options) => {
        if (String(address).endsWith("/nam.wasm")) {loading = new Promise(ready => channel.onmessage = ready)}
        return stockFetch(address, options)
    }
    return () => loading
}
