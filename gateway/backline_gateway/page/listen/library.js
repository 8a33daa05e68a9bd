// Finding a file: search, folders and the trash.
import {element, fill, find, showRows} from "../shared/dom.js"
import {outlineRows, paintRow, showFile} from "./file_rows.js"
import {size, when} from "./formats.js"
import {playStems, playerEvents} from "./listening.js"
import {attempt, callStudio, rack} from "./page.js"

/**
 * @typedef {object} Found
 * @property {string} revision
 * @property {import("./file_rows.js").AudioFile[]} files
 * @property {number} total
 * @property {Record<string, number>} folders
 * @property {string[]} stems
 * @property {boolean} partial
 * @typedef {{id: string, path: string, project?: string, bytes: number, trashed_at: string, cause: string}} Trashed
 */

const PAGE_LENGTH = 30
const TYPING_MS = 150
const library = find("#library", HTMLElement)
const list = find("#files", HTMLElement)
const search = find("#search", HTMLInputElement)
const news = find("#news", HTMLElement)
const trash = find("#trash", HTMLElement)
const trashButton = find("#show-trash", HTMLElement)

let folder = ""
let limit = PAGE_LENGTH
let latestRequest = 0
let typing = 0
/** What is on the screen, and the revision last asked about. */
let shown = "", revision = ""

const fetchList = async () => {
    const request = ++latestRequest
    const wanted = new URLSearchParams({folder, query: search.value, limit: String(limit)})
    /** @type {Found} */
    const found = await rack.ask(`api/library?${wanted}`)
    if (request !== latestRequest) {return null}
    revision = found.revision
    return found
}

/** What decides where each row stands. @param {Found} found */
const layoutOf = found => JSON.stringify([folder, found.files.map(file => file.path), Object.keys(found.folders)])

/** @param {Found} found */
const show = found => {
    shown = layoutOf(found)
    news.hidden = true
    showPlaces(found)
    showRows(list, "file-row", found.files, file => file.path, (row, file) => showFile(row, file, reloadLibrary))
    const counted = found.total === 0 ? (search.value ? "Nothing matches." : "No audio here yet. Drop files to upload them.")
        : `${found.files.length} of ${found.total}, newest first`
    find("#count", HTMLElement).textContent = counted + (found.partial ? " Some folders lie past the limit." : "")
    find("#more", HTMLElement).hidden = found.files.length === found.total
    outlineRows()
}

/** @param {Found} found */
const showPlaces = ({folders, stems}) => {
    const place = (/** @type {string} */ text, /** @type {string} */ path, className = "") =>
        element("button", {className, onclick: () => browse(path)}, text)
    const steps = folder ? folder.split("/") : []
    find("#places", HTMLElement).replaceChildren(
        place("All audio", "", "step"),
        ...steps.flatMap((name, at) => ["›", place(name, steps.slice(0, at + 1).join("/"), "step")]),
        ...Object.entries(folders).map(([name, count]) => place(`${name} (${count})`, [...steps, name].join("/"))),
        ...stems.length === 0 ? [] : [element("button",
            {className: "primary", onclick: () => playStems(folder, stems)}, `Play ${stems.length} as stems`)])
}

/** After something that the person did, who therefore expects the list to move. */
export const reloadLibrary = async () => {
    const found = await fetchList()
    if (found) {show(found)}
}

/** @param {string} path */
const browse = (path, length = PAGE_LENGTH) => {
    clearTimeout(typing)
    folder = path
    limit = length
    // If this fails, the next status brings the list.
    revision = shown = ""
    showTrash(false)
    reloadLibrary().catch(() => {})
}

/** A change made elsewhere never moves a row that a finger or the pointer may be on.
 * @param {string} latest */
export const followLibrary = async latest => {
    outlineRows()
    const found = latest === revision ? null : await fetchList()
    if (!found) {return}
    const isUnattended = matchMedia("(hover: hover)").matches && !library.matches(":hover")
        && !list.querySelector("input:focus")
    const mayMove = !shown || list.children.length === 0 || list.offsetParent === null || isUnattended
    if (mayMove || layoutOf(found) === shown) {show(found)} else {news.hidden = false}
}

export const forgetLibrary = () => {
    latestRequest++
    folder = shown = revision = search.value = ""
    showTrash(false)
    find("#places", HTMLElement).replaceChildren()
}

/** @param {boolean} wanted */
const showTrash = wanted => {
    trash.hidden = !wanted
    library.hidden = wanted
    trashButton.ariaPressed = String(wanted)
}

const loadTrash = async () => {
    /** @type {{trash?: Trashed[]}} */
    const {trash: entries = []} = await callStudio("rack_tidy", {action: "usage"})
    showRows(trash, "trash-row", entries, entry => entry.id, (row, entry) => {
        const facts = [size(entry.bytes), entry.cause, when(new Date(entry.trashed_at))]
        fill(row, {name: entry.project ?? entry.path, facts: facts.join(" · ")})
        find("button", HTMLElement, row).onclick = () => attempt("It may not have been restored.", async () => {
            await callStudio("rack_tidy", {action: "restore", paths: [entry.id]})
            await Promise.all([loadTrash(), reloadLibrary()])
        })
    })
}

search.addEventListener("input", () => {
    clearTimeout(typing)
    typing = setTimeout(browse, TYPING_MS, folder)
})
news.addEventListener("click", () => {
    browse(folder, limit)
    scrollTo({top: 0})
})
trashButton.addEventListener("click", () => attempt("The trash cannot be shown.", async () => {
    if (trash.hidden) {await loadTrash()}
    showTrash(trash.hidden)
}))
find("#more", HTMLElement).onclick = () => browse(folder, limit + PAGE_LENGTH)
const paintRows = () => list.querySelectorAll("li").forEach(paintRow)
playerEvents.addEventListener("change", paintRows)
addEventListener("resize", paintRows)
