// What the parts of the listening page share.
import {fill, find} from "../shared/dom.js"
import {Refused} from "../shared/errors.js"
import {Rack} from "../shared/rack.js"
import {messageOf} from "../shared/words.js"

export const rack = new Rack("token")
export const main = find("main", HTMLElement)

const remarkBox = find("#remark", HTMLElement)

/** Says something where the person is looking, until it is dismissed. @param {string} text */
export const remark = text => {
    fill(remarkBox, {text})
    remarkBox.hidden = !text
}
find("button", HTMLElement, remarkBox).onclick = () => remark("")

/**
 * Does what the person asked for, and tells them if that fails.
 * @param {string} failure
 * @param {() => Promise<unknown>} deed
 */
export const attempt = async (failure, deed) => {
    remark("")
    try {
        await deed()
    } catch (error) {
        remark(`${failure} ${messageOf(error)}`)
    }
}

/** A tool of the DAW backend, which does all work on audio. @type {import("../player/takes.js").CallTool} */
export const callStudio = async (tool, args) => {
    try {
        return await rack.call(tool, args)
    } catch (error) {
        const isAbsent = error instanceof Refused && error.code === "not_found" && !error.content.error.backend
        if (!isAbsent) {throw error}
        throw new Refused({code: "unavailable", message: "That needs the opendaw service, which is not running."})
    }
}

/**
 * @param {HTMLElement} row
 * @param {string} text
 * @param {"good" | "bad" | ""} tone
 */
export const showState = (row, text, tone) => {
    fill(row, {state: text})
    find(".state", HTMLElement, row).className = `state figure ${tone}`
}
