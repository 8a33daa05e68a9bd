import {Refused, SignedOut, Unreachable} from "./errors.js"

// Above every tool's deadline.
const CALL_TIMEOUT_MS = 60_000
const ROUTE_TIMEOUT_MS = 15_000

/** A header holds bytes, and a token may have accents. @param {string} token */
const bearer = token => `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`

/** The gateway, as a page reaches it. Nothing here sends a request twice. */
export class Rack {
    /** @param {string} storageKey where the browser keeps this page's token */
    constructor(storageKey) {this.storageKey = storageKey}

    /** Read each time, so that a tab never outlives another's signing out. */
    get token() {return localStorage.getItem(this.storageKey) ?? ""}

    get authorization() {return bearer(this.token)}

    /**
     * A tool's structured content.
     * @param {string} tool
     * @param {Record<string, unknown>} args
     */
    call(tool, args = {}, timeoutMs = CALL_TIMEOUT_MS) {
        return this.ask(`api/tools/${tool}`, {method: "POST", body: args, timeoutMs})
    }

    /**
     * The JSON of one of the gateway's routes.
     * @param {string} path relative, so that it holds behind any proxy
     * @param {{method?: string, body?: unknown, timeoutMs?: number, token?: string}} options
     * @returns {Promise<any>}
     */
    async ask(path, {method = "GET", body, timeoutMs = ROUTE_TIMEOUT_MS, token = this.token} = {}) {
        const response = await fetch(path, {
            method,
            headers: {"Authorization": bearer(token), "Content-Type": "application/json"},
            body: JSON.stringify(body),
            signal: AbortSignal.timeout(timeoutMs),
        }).catch(() => null)
        if (response?.status === 401) {throw new SignedOut()}
        // A proxy answers for a gateway that is down, but not in our words.
        const content = await response?.json().catch(() => null)
        if (!response || !content || !(response.ok || content.error)) {throw new Unreachable()}
        if (response.ok) {return content}
        const error = typeof content.error === "string" ? {message: content.error} : content.error
        throw new Refused(error, content, response.status)
    }

    /**
     * Swaps one of the rack's tokens, or a link's code, for a token of this browser's own.
     * @param {string} secret
     */
    async signIn(secret) {
        const {token} = await this.ask("api/session", {method: "POST", token: secret})
        localStorage.setItem(this.storageKey, token)
    }

    /** Forgets the token, whether or not the rack can be told. */
    signOut() {
        const token = this.token
        localStorage.removeItem(this.storageKey)
        this.ask("api/session", {method: "DELETE", token}).catch(() => {})
    }
}
