import {find} from "../shared/dom.js"
import {Refused} from "../shared/errors.js"
import {Rack} from "../shared/rack.js"
import {keepSignedIn} from "../shared/sign_in.js"
import {showFaults, showLoss, showPlace, showTime} from "./view.js"

// The rack answers at least once a second.
const LOST_AFTER_MS = 3000
const RETRY_MS = 400
// The position guards against a call that arrives twice, and this against a finger that lands twice.
const DOUBLE_TAP_MS = 500
const NOTICE_MS = 6000
const NO_RACK = {headline: "No rack", why: "This screen is out of date. A track that is playing goes on."}

const rack = new Rack("stage-token")
const remedyButton = find("#remedy", HTMLButtonElement)
/** @type {import("./view.js").Status | null} */
let status = null
let heardAt = 0
/** @type {{headline: string, why: string} | null} */
let loss = null
/** What became of this page's own last tap, where the rack's faults do not say. */
let notice = {words: "", until: 0}
/** A way on from a cue that failed, good for as long as the show stays at `position`.
 * @type {{label: string, position: number, cue: Record<string, unknown>} | null} */
let remedy = null

const draw = () => {
    if (status && !loss && performance.now() - heardAt > LOST_AFTER_MS) {loss = NO_RACK}
    showLoss(loss)
    if (!status) {return}
    const broken = status.devices.filter(device => !device.ok).map(device => `${device.name}: ${device.detail}`)
    const faults = [...status.faults, ...performance.now() < notice.until ? [notice.words] : []]
    // A device's fault is often the very reason that a step gives.
    showFaults([...faults, ...broken.filter(words => !faults.some(fault => fault.includes(words.split(": ")[1])))])
    const offered = status.faults.length && !loss && remedy?.position === status.position ? remedy : null
    remedyButton.hidden = !offered
    if (offered && remedyButton.textContent !== offered.label) {remedyButton.textContent = offered.label}
    showPlace(status)
    showTime(status, (performance.now() - heardAt) / 1000)
}

const refresh = async () => {
    if (loss) {await new Promise(resume => setTimeout(resume, RETRY_MS))}
    try {
        status = await rack.call("show_status", {revision: loss ? "" : status?.revision ?? ""}, LOST_AFTER_MS)
        heardAt = performance.now()
        loss = null
    } catch (error) {
        const isAboutTheFile = error instanceof Refused && !["unavailable", "timeout"].includes(error.code)
        loss = isAboutTheFile ? {headline: "No setlist", why: error.message} : NO_RACK
        if (!(error instanceof Refused)) {throw error}
    } finally {
        draw()
    }
}

/**
 * A lost device must not hold up the whole show, so the other half of a cue can go alone.
 * @param {Record<string, unknown>} cue
 * @param {Record<string, any>} answer show_cue's
 */
const remedyFor = (cue, {position, problems = [], steps = [], part}) => {
    /** @type {{patch?: string, outcome: string}[]} */
    const unsent = steps.filter((/** @type {any} */ step) => ["not_sent", "refused"].includes(step.outcome))
    if (!problems.length && !unsent.length) {return null}
    if (position !== cue.position || cue.resends) {
        return {label: "Send what is missing", position, cue: {part: part?.name ?? "1", position, resends: true}}
    }
    const isPatch = problems.length ? problems[0].kind === "patch" : Boolean(unsent[0].patch)
    const label = `Go on without the ${isPatch ? "patch" : "desk"}`
    return cue.only ? null : {label, position, cue: {...cue, only: isPatch ? "moves" : "patch"}}
}

/** Nothing is sent again by itself. A cue with a fade answers only when that ends.
 * @param {string} tool
 * @param {Record<string, unknown>} order */
const send = async (tool, order) => {
    const {resends: _, ...args} = order
    notice.until = 0
    if (tool === "show_cue") {remedy = null}
    try {
        await rack.call(tool, args)
    } catch (error) {
        const refused = error instanceof Refused ? error : null
        const hasSteps = refused?.content.steps || refused?.content.problems
        if (refused && hasSteps) {remedy = remedyFor(order, refused.content)}
        // A tap that the show has passed by is explained by the screen.
        const isPassed = refused?.content.position !== undefined && refused.content.position !== args.position
        if (!hasSteps && !isPassed) {
            const words = refused?.message ?? "No answer came to that tap. Look before you tap again."
            notice = {words, until: performance.now() + NOTICE_MS}
        }
    }
}

/**
 * @param {string} id
 * @param {(now: import("./view.js").Status | null) => void} act
 */
const onTap = (id, act) => {
    let tappedAt = -Infinity
    find(id, HTMLButtonElement).onclick = event => {
        if (event.timeStamp - tappedAt < DOUBLE_TAP_MS) {return}
        tappedAt = event.timeStamp
        act(status)
    }
}

for (const [id, part] of [["#next", "next"], ["#back", "previous"]]) {
    onTap(id, now => now && send("show_cue", {part, position: now.position, setlist: now.setlist}))
}
onTap("#play", now => now && send("show_play", {action: "play", position: now.position, setlist: now.setlist}))
onTap("#stop", () => send("show_play", {action: "stop"}))
onTap("#remedy", now => remedy && send("show_cue", {...remedy.cue, setlist: now?.setlist}))

// Browsers allow this only over HTTPS and on the rack's own computer.
const stayAwake = () => document.hidden || navigator.wakeLock?.request().catch(() => {})
document.addEventListener("visibilitychange", stayAwake)
stayAwake()

setInterval(draw, 200)
keepSignedIn(rack, {everyMs: 10, refresh, onSignOut: () => {status = null}})
