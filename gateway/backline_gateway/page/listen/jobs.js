import {offersIn} from "../player/results.js"
import {fill, find, showRows} from "../shared/dom.js"
import {clock} from "../shared/words.js"
import {duration, when} from "./formats.js"
import {listenTo} from "./listening.js"
import {attempt, callStudio, rack, showState} from "./page.js"

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} tool
 * @property {string} state
 * @property {number} progress
 * @property {string} created_at
 * @property {string} [ended_at]
 * @property {string} [subject]
 * @property {string} [message]
 * @typedef {{result: Record<string, any>, audio: string[]}} Outcome
 */

const JOBS_SHOWN = 6
const LINES_SHOWN = 6
const moreButton = find("#more-jobs", HTMLElement)
/** Each ended job's outcome, or null while it is being asked for. @type {WeakMap<Element, Outcome | null>} */
const outcomes = new WeakMap()
let showsAll = false

/** @param {Job} job */
const isUnfinished = job => ["queued", "running"].includes(job.state)

/**
 * A line for each file of a result, with its figures or its fault.
 * @param {Outcome} outcome
 */
const linesOf = ({result, audio}) => {
    const files = [result.outputs, result.files, result.stems].flat().filter(file => typeof file === "object")
    const lines = files.map(({path, source, file, error, seconds, lufs}) => {
        const figures = [seconds && clock(seconds), typeof lufs === "number" && `${lufs.toFixed(1)} LUFS`]
        return [path ?? source ?? file, ...error ? [error.message] : figures].filter(Boolean).join(" · ")
    })
    const all = lines.length > 0 ? lines : audio
    const rest = all.length > LINES_SHOWN ? [`and ${all.length - LINES_SHOWN} more`] : []
    return {lines: [...all.slice(0, LINES_SHOWN), ...rest], faults: files.filter(file => file.error).length}
}

/**
 * @param {HTMLElement} row
 * @param {Job} job
 */
const showJob = (row, job) => {
    const [began, isDone] = [new Date(job.created_at), job.state === "done"]
    if (isDone && !outcomes.has(row)) {
        outcomes.set(row, null)
        rack.ask(`api/jobs/${encodeURIComponent(job.id)}`).then(outcome => {
            outcomes.set(row, outcome)
            showJob(row, job)
        }, () => outcomes.delete(row))
    }
    const outcome = outcomes.get(row)
    const {lines, faults} = outcome ? linesOf(outcome) : {lines: [job.message ?? ""], faults: 0}
    const took = job.ended_at ? ` · took ${duration((Date.parse(job.ended_at) - +began) / 1000)}` : ""
    const subject = job.subject ?? outcome?.result.project ?? ""
    fill(row, {name: job.tool, subject, time: when(began) + took, message: lines.join("\n")})
    const tone = isUnfinished(job) || (isDone && !outcome) ? "" : isDone && !faults ? "good" : "bad"
    showState(row, faults ? `done, but ${faults} failed` : job.state, tone)
    Object.assign(find("progress", HTMLElement, row), {value: job.progress, hidden: !isUnfinished(job)})

    const cancel = find(".cancel", HTMLElement, row)
    cancel.hidden = !isUnfinished(job)
    cancel.onclick = () => attempt("The job may not have been cancelled.", () =>
        rack.ask(`api/jobs/${encodeURIComponent(job.id)}/cancel`, {method: "POST"}))
    const [offer] = outcome?.audio.length ? offersIn(callStudio, outcome.result) : []
    const listen = find(".listen", HTMLElement, row)
    listen.hidden = !offer
    listen.onclick = () => listenTo(offer.open, 0)
}

/** @param {Job[]} jobs those under way, and then the rest by when they ended */
export const showJobs = jobs => {
    const running = jobs.filter(isUnfinished).length
    const shown = showsAll ? jobs : jobs.slice(0, running + JOBS_SHOWN)
    showRows(find("#jobs", HTMLElement), "job-row", shown, job => job.id, showJob)
    moreButton.hidden = shown.length === jobs.length
    moreButton.onclick = () => {
        showsAll = true
        showJobs(jobs)
    }
    const news = running ? `${running} running` : jobs[0]?.state === "failed" ? "failed" : ""
    find("#job-news", HTMLElement).textContent = news && `: ${news}`
}
