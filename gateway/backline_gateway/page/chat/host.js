// The chat client, which a view reaches by JSON-RPC over postMessage.
import {Refused, Unreachable} from "../shared/errors.js"

const PROTOCOL_VERSION = "2026-01-26"
const METHOD_NOT_FOUND = -32601

/** @type {Map<number, (answer: {result?: any, error?: {message: string}}) => void>} */
const waiting = new Map()
let lastId = 0

/** @param {Record<string, unknown>} message */
const send = message => parent.postMessage({jsonrpc: "2.0", ...message}, "*")

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
export const request = (method, params) => new Promise((resolve, reject) => {
    waiting.set(++lastId, ({result, error}) => error ? reject(new Refused({message: error.message})) : resolve(result))
    send({id: lastId, method, params})
})

/**
 * Some clients pass on only the text of a result.
 * @param {{structuredContent?: any, content?: {text?: string}[]}} result
 * @returns {Record<string, any>}
 */
export const contentOf = ({structuredContent, content}) => {
    const text = content?.[0]?.text ?? "The client passed on no result."
    try {
        return structuredContent ?? JSON.parse(text)
    } catch {
        return {error: {message: text}}
    }
}

/** @type {import("../player/takes.js").CallTool} */
export const callTool = async (name, args) => {
    const result = await request("tools/call", {name, arguments: args}).catch(() => {throw new Unreachable()})
    const content = contentOf(result)
    if (content.error) {throw new Refused(content.error, content)}
    return content
}

/**
 * Shakes hands, and keeps the client told of the view's height.
 * @param {Record<string, (params: any) => void>} handlers by method
 */
export const connect = async handlers => {
    addEventListener("message", ({source, data}) => {
        if (source !== parent || data?.jsonrpc !== "2.0") {return}
        const {id, method, params} = data
        if (!method) {
            waiting.get(id)?.(data)
            waiting.delete(id)
            return
        }
        const isKnown = Object.hasOwn(handlers, method)
        if (isKnown) {handlers[method](params)}
        if (id === undefined) {return}
        send(isKnown || method === "ping" ? {id, result: {}} : {id, error: {code: METHOD_NOT_FOUND, message: method}})
    })
    const appInfo = {name: "Backline's player", version: "1"}
    const {hostContext} = await request("ui/initialize", {appInfo, appCapabilities: {}, protocolVersion: PROTOCOL_VERSION})
    handlers["ui/notifications/host-context-changed"](hostContext ?? {})
    send({method: "ui/notifications/initialized"})
    new ResizeObserver(() => send({
        method: "ui/notifications/size-changed",
        params: {height: Math.ceil(document.body.getBoundingClientRect().height)},
    })).observe(document.body)
}
