// The backends, who is signed in, and the latest calls.
import {fill, find, showRows} from "../shared/dom.js"
import {duration, when} from "./formats.js"
import {attempt, rack, showState} from "./page.js"

/**
 * @typedef {{name: string, state: string, source?: string, simulated?: boolean,
 *     problems: {what: string, fix: string}[]}} Backend
 * @typedef {{ended_at: number, tool: string, result: string, seconds: number}} Call
 * @typedef {{id: string, name: string, scope: string, profile: string, used_at: string, is_own: boolean}} Grant
 */

const CALLS_SHOWN = 12
/** @type {Record<string, string>} */
const SCOPES = {full: "Full access", read: "Read-only", stage: "Runs the show"}

/**
 * @param {string} text
 * @param {"good" | "bad"} tone
 */
export const showSummary = (text, tone) =>
    Object.assign(find("#summary", HTMLElement), {textContent: text, className: `grow ${tone}`})

/** @param {Backend[]} backends */
export const showBackends = backends => {
    const troubled = backends.filter(each => each.problems.length > 0).map(each => each.name)
    showSummary(troubled.length ? `Check ${troubled.join(", ")}` : "Everything is up", troubled.length ? "bad" : "good")
    showRows(find("#backends", HTMLElement), "backend-row", backends, each => each.name, (row, backend) => {
        const {name, state, source = "", simulated, problems} = backend
        fill(row, {name, source, problems: problems.map(({what, fix}) => `${what}\nFix: ${fix}`).join("\n")})
        showState(row, state === "up" && problems.length ? "needs attention" : state, problems.length ? "bad" : "good")
        find(".tag", HTMLElement, row).hidden = !simulated
    })
}

/** @param {Call[]} calls */
export const showCalls = calls => showRows(find("#calls", HTMLElement), "call-row",
    calls.slice(0, CALLS_SHOWN), call => String(call.ended_at), (row, {ended_at, tool, result, seconds}) => {
        const time = new Date(ended_at * 1000).toLocaleTimeString([], {hour12: false})
        fill(row, {time, name: tool, took: duration(seconds)})
        showState(row, result, result === "ok" ? "good" : "bad")
    })

export const refreshGrants = async () => {
    /** @type {{grants: Grant[]}} */
    const {grants} = await rack.ask("api/grants")
    showRows(find("#grants", HTMLElement), "grant-row", grants, grant => grant.id, (row, grant) => {
        const facts = [SCOPES[grant.scope], grant.profile && `${grant.profile} tools`, when(new Date(grant.used_at))]
        fill(row, {name: grant.name + (grant.is_own ? " (this one)" : ""), facts: facts.filter(Boolean).join(" · ")})
        find("button", HTMLElement, row).onclick = () => attempt("It may not have been revoked.", async () => {
            await rack.ask(`api/grants/${grant.id}`, {method: "DELETE"})
            row.remove()
        })
    })
}
