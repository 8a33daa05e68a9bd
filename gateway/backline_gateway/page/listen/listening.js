// The page's one player, which lives apart from the list so that no change there can stop it.
import {Player} from "../player/player.js"
import {earlierTake, nameOf, openTake} from "../player/takes.js"
import {element, find} from "../shared/dom.js"
import {attempt, callStudio, remark} from "./page.js"

/** @typedef {import("../player/player.js").Programme} Programme */

const dock = find("footer", HTMLElement)
/** Sends `change` when the player starts, stops or takes other files. */
export const playerEvents = new EventTarget()
export const player = new Player(callStudio, {
    onChange: () => playerEvents.dispatchEvent(new Event("change")),
})
const SLOW_MS = 700
let latestRequest = 0

/**
 * Plays what `open` gives, unless something else was asked for meanwhile.
 * @param {() => Promise<Programme>} open
 * @param {number} [fraction] where to start. Without it, the position stays.
 */
export const listenTo = (open, fraction) => attempt("It cannot be played.", async () => {
    const request = ++latestRequest
    player.deck.wake()
    const slow = setTimeout(remark, SLOW_MS, "The rack is reading the audio. Next time it starts at once.")
    const programme = await open().finally(() => clearTimeout(slow))
    if (request !== latestRequest) {return}
    remark("")
    dock.hidden = false
    if (fraction !== undefined) {player.deck.pause()}
    player.show(programme)
    if (fraction !== undefined) {player.deck.seek(fraction * player.deck.seconds)}
    player.deck.play()
    player.deck.onChange()
})

/** @param {string} path */
export const playFile = (path, fraction = 0) =>
    listenTo(async () => ({takes: [await openTake(callStudio, path)]}), fraction)

/** What is heard becomes A, and this file B. @param {string} path */
export const compareWith = path => listenTo(async () => {
    const [heard, other] = [player.heard, await openTake(callStudio, path)]
    if (!heard || heard.label !== other.label) {return {takes: heard ? [heard, other] : [other]}}
    return {takes: [heard, other].map(take => ({...take, label: take.file}))}
})

/** @param {string} path */
export const compareWithEarlier = path => listenTo(async () => {
    const take = await openTake(callStudio, path)
    const earlier = await earlierTake(callStudio, take)
    if (!earlier) {throw new Error("The version before is no longer kept.")}
    return {takes: [earlier, take]}
}, player.heard?.file === path ? undefined : 0)

/**
 * @param {string} folder
 * @param {string[]} paths
 */
export const playStems = (folder, paths) => listenTo(async () => ({
    takes: await Promise.all(paths.map(path => openTake(callStudio, path))),
    asStems: true,
    title: nameOf(folder),
}), 0)

/**
 * @param {string} path
 * @param {string} to
 */
export const followRename = (path, to) => {
    for (const take of player.programme.takes.filter(take => take.file === path)) {
        Object.assign(take, {file: to, label: take.label.replace(nameOf(path), () => nameOf(to))})
    }
    player.redraw()
}

export const closePlayer = () => {
    latestRequest++
    player.show({takes: []})
    dock.hidden = true
}

player.head.append(element("button", {ariaLabel: "Close the player", onclick: closePlayer}, "×"))
dock.append(player.root)
