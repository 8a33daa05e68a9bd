import {element, fill, find, fromTemplate} from "../shared/dom.js"
import {Refused, SignedOut} from "../shared/errors.js"
import {messageOf} from "../shared/words.js"
import {reloadLibrary} from "./library.js"
import {main, rack, remark, showState} from "./page.js"

const CONFLICT = 409
const list = find("#uploads", HTMLElement)
const chooser = find("#chooser", HTMLInputElement)
/** Those that are waiting or under way. @type {Set<AbortController>} */
const unfinished = new Set()
let queue = Promise.resolve()

/**
 * By XMLHttpRequest, since fetch tells nothing of an upload's progress.
 * @param {File} file
 * @param {{path: string, overwrite: boolean}} target
 * @param {AbortSignal} signal
 * @param {HTMLProgressElement} progress
 * @returns {Promise<{path: string, warnings?: string[]}>}
 */
const put = (file, {path, overwrite}, signal, progress) => new Promise((resolve, reject) => {
    signal.throwIfAborted()
    const request = new XMLHttpRequest()
    request.open("PUT", `files/${path.split("/").map(encodeURIComponent).join("/")}?overwrite=${overwrite}`)
    request.setRequestHeader("Authorization", rack.authorization)
    request.responseType = "json"
    request.upload.onprogress = ({loaded, total}) => {progress.value = total ? loaded / total : 0}
    request.onloadend = () => {
        const message = request.response?.error ?? "It was cut off, or it is a folder."
        if (request.status === 201) {return resolve(request.response)}
        reject(request.status === 401 ? new SignedOut() : new Refused({message}, {}, request.status))
    }
    signal.onabort = () => request.abort()
    request.send(file)
})

/**
 * @param {HTMLElement} row
 * @param {string} message
 * @param {Record<string, () => void>} choices
 */
const offer = (row, message, choices) => {
    const text = find(".message", HTMLElement, row)
    text.textContent = message
    find(".choices", HTMLElement, row).replaceChildren(text,
        ...Object.entries(choices).map(([label, onclick]) => element("button", {onclick}, label)))
}

/**
 * The path to send the file to. The rack is asked first, or a refusal would come after all of it.
 * @param {File} file
 * @param {"ask" | "replace" | "keep both"} ifTaken
 */
const targetFor = async (file, ifTaken) => {
    const name = file.name.normalize("NFC")
    const overwrite = ifTaken === "replace"
    for (let copy = 1; ; copy++) {
        const path = `uploads/${copy === 1 ? name : name.replace(/(\.[^.]*)?$/, ` ${copy}$1`)}`
        try {
            const wanted = new URLSearchParams({path, size: `${file.size}`, overwrite: `${overwrite}`})
            await rack.ask(`api/upload-check?${wanted}`)
            return {path, overwrite}
        } catch (error) {
            if (!(isConflict(error) && ifTaken === "keep both")) {throw error}
        }
    }
}

/** @param {unknown} error */
const isConflict = error => error instanceof Refused && error.status === CONFLICT

/**
 * @param {File} file
 * @param {HTMLElement} row
 * @param {"ask" | "replace" | "keep both"} ifTaken
 */
const enqueue = (file, row, ifTaken = "ask") => {
    const control = new AbortController()
    const progress = find("progress", HTMLProgressElement, row)
    const Dismiss = () => row.remove()
    /** @type {(state: string, tone: "good" | "bad" | "", message: string, choices?: {}) => void} */
    const end = (state, tone, message, choices) => {
        unfinished.delete(control)
        progress.hidden = true
        showState(row, state, tone)
        offer(row, message, {...choices, Dismiss})
    }
    const again = {"Try again": () => enqueue(file, row, ifTaken)}
    control.signal.addEventListener("abort", () => end("cancelled", "", "", again))
    unfinished.add(control)
    Object.assign(progress, {value: 0, hidden: false})
    showState(row, "waiting", "")
    offer(row, "", {Cancel: () => control.abort()})
    queue = queue.then(async () => {
        if (control.signal.aborted) {return}
        showState(row, "uploading", "")
        try {
            const {path, warnings} = await put(file, await targetFor(file, ifTaken), control.signal, progress)
            end("uploaded", "good", warnings ? `${path}. The earlier one is in the trash.` : path)
            reloadLibrary().catch(() => {})
        } catch (error) {
            if (control.signal.aborted) {return}
            if (!isConflict(error)) {return end("failed", "bad", messageOf(error), again)}
            end("exists", "bad", "There is a file of this name.", {
                "Replace": () => enqueue(file, row, "replace"),
                "Keep both": () => enqueue(file, row, "keep both"),
            })
        }
    })
}

/** @param {Iterable<File>} files */
const uploadAll = files => {
    if (main.classList.contains("read-only")) {
        return remark("Nothing was uploaded, because this sign-in is read-only.")
    }
    for (const file of files) {
        const row = fromTemplate("upload-row")
        fill(row, {name: file.name})
        list.append(row)
        enqueue(file, row)
    }
    list.scrollIntoView({block: "nearest"})
}

export const cancelUploads = () => unfinished.forEach(control => control.abort())

find("#choose", HTMLElement).onclick = () => chooser.click()
chooser.addEventListener("change", () => {
    uploadAll(chooser.files ?? [])
    chooser.value = ""
})
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, event => {
        event.preventDefault()
        main.classList.toggle("dragging", type === "dragover")
        if (type === "drop" && !main.hidden) {uploadAll(event.dataTransfer?.files ?? [])}
    })
}
addEventListener("beforeunload", event => {if (unfinished.size > 0) {event.preventDefault()}})
