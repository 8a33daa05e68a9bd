// One row of the list of files: its waveform, and what can be done with it.
import {nameOf, openTake} from "../player/takes.js"
import {drawWaveform} from "../player/waveform.js"
import {element, fill, find} from "../shared/dom.js"
import {Refused, isOutage} from "../shared/errors.js"
import {clock} from "../shared/words.js"
import {size, when} from "./formats.js"
import {closePlayer, compareWith, compareWithEarlier, followRename, playFile, player} from "./listening.js"
import {attempt, callStudio, rack, remark} from "./page.js"

/**
 * @typedef {{path: string, bytes: number, modified_at: number}} AudioFile
 * @typedef {{file: AudioFile, take?: import("../player/takes.js").Take, fault?: string, waits?: string}} Known
 */

/** @type {WeakMap<Element, Known>} */
const known = new WeakMap()
/** @type {Set<HTMLElement>} */
const onScreen = new Set()
let isOutlining = false

const watcher = new IntersectionObserver(entries => {
    for (const {target, isIntersecting} of entries) {
        const row = /** @type {HTMLElement} */ (target)
        if (isIntersecting) {onScreen.add(row)} else {onScreen.delete(row)}
        if (!row.isConnected) {watcher.unobserve(row)}
        paintRow(row)
    }
    outlineRows()
}, {rootMargin: "200px"})

/** One at a time, to leave the rack free for the sound. After an outage the next call goes on. */
export const outlineRows = async () => {
    if (isOutlining) {return}
    isOutlining = true
    for (const row of onScreen) {
        const facts = known.get(row)
        if (!facts || facts.take || facts.fault) {continue}
        try {
            facts.take = await openTake(callStudio, facts.file.path)
        } catch (error) {
            if (!(error instanceof Refused)) {break}
            facts[isOutage(error) || error.code === "not_found" ? "waits" : "fault"] = error.message
        }
        paintRow(row)
    }
    isOutlining = false
}

/** @param {HTMLElement} row */
export const paintRow = row => {
    const facts = known.get(row)
    if (!facts) {return}
    const {file, take, fault, waits} = facts
    const loudness = typeof take?.lufs === "number" && `${take.lufs.toFixed(1)} LUFS`
    const measured = take ? [clock(take.seconds), loudness] : [fault ?? waits]
    const isHeard = isInPlayer(facts)
    fill(row, {
        facts: [...measured, size(file.bytes), when(new Date(file.modified_at * 1000))].filter(Boolean).join(" · "),
        play: isHeard && player.deck.playing ? "Pause" : "Play",
    })
    row.classList.toggle("loaded", player.programme.takes.some(each => each.file === file.path))
    find(".compare", HTMLButtonElement, row).disabled = !player.heard || isHeard || !!player.programme.asStems
    find(".before", HTMLElement, row).hidden = !take?.earlier_version
    if (onScreen.has(row)) {drawWaveform(find("canvas", HTMLCanvasElement, row), take ? [take] : [])}
}

/** Whether this very version is the one that is heard. @param {Known} facts */
const isInPlayer = ({file, take}) => !player.programme.asStems
    && player.heard?.file === file.path && (!take || take.version === player.heard.version)

/**
 * @param {HTMLElement} row
 * @param {AudioFile} file
 * @param {() => Promise<void>} reload shows the list as it is after a change
 */
export const showFile = (row, file, reload) => {
    const before = known.get(row)?.file
    if (before?.modified_at !== file.modified_at || before.bytes !== file.bytes) {known.set(row, {file})}
    if (!before) {wire(row, file.path, reload)}
    paintRow(row)
}

/**
 * @param {HTMLElement} row
 * @param {string} path
 * @param {() => Promise<void>} reload
 */
const wire = (row, path, reload) => {
    const part = (/** @type {string} */ selector) => find(selector, HTMLElement, row)
    const newName = find("input", HTMLInputElement, row)
    const folder = path.slice(0, -nameOf(path).length)
    fill(row, {name: nameOf(path), folder: folder.slice(0, -1)})
    newName.value = nameOf(path)
    part(".play").onclick = () => {
        if (!isInPlayer(/** @type {Known} */ (known.get(row)))) {return playFile(path)}
        return player.deck.playing ? player.deck.pause() : player.deck.play()
    }
    part("canvas").onclick = ({offsetX}) => playFile(path, offsetX / part("canvas").clientWidth)
    part(".compare").onclick = () => compareWith(path)
    part(".before").onclick = () => compareWithEarlier(path)
    part(".menu").onclick = () => {
        part(".actions").hidden = !part(".actions").hidden
        part(".menu").ariaExpanded = String(!part(".actions").hidden)
    }
    part(".download").onclick = () => attempt("It cannot be downloaded.", async () => {
        const {url} = await rack.ask(`api/file-link?${new URLSearchParams({path})}`)
        element("a", {href: url, download: nameOf(path)}).click()
    })
    part(".discard").onclick = () => attempt("It may not be in the trash.", async () => {
        await callStudio("rack_tidy", {action: "trash", paths: [path]})
        if (player.programme.takes.some(take => take.file === path)) {closePlayer()}
        remark(`${nameOf(path)} is in the trash, from where it can be restored.`)
        await reload()
    })
    part("form").onsubmit = event => {
        event.preventDefault()
        // Without its ending, the file would drop out of the list.
        const ending = path.slice(path.lastIndexOf("."))
        const typed = newName.value.trim()
        const to = folder + typed + (typed.toLowerCase().endsWith(ending.toLowerCase()) ? "" : ending)
        attempt("The name may not have changed.", async () => {
            const {moved} = await callStudio("rack_tidy", {action: "move", paths: [path], to})
            followRename(path, moved[0].to)
            await reload()
        })
    }
    watcher.observe(row)
}
