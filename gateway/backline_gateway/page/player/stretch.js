import {clock} from "../shared/words.js"

/** @typedef {import("./takes.js").BarMap} BarMap */

// A selection that only grazes a bar does not mean it.
const GRAZE_S = 0.05

/**
 * @template {{start_s: number}} Part
 * @param {Part[]} parts
 * @param {number} start
 * @param {number} end
 */
const within = (parts, start, end) => parts.filter((part, at) =>
    part.start_s < end - GRAZE_S && (parts[at + 1]?.start_s ?? Infinity) > start + GRAZE_S)

/**
 * The bar at a time, if it is known.
 * @param {BarMap | undefined} map
 * @param {number} seconds
 */
export const barAt = (map, seconds) => map?.bars.findLast(bar => bar.start_s <= seconds + 0.001)?.number

/**
 * A stretch of time in the words that tools take, as in `bars 5-8`. A repeat can make several runs.
 * @param {BarMap | undefined} map
 * @param {number} start
 * @param {number} end
 */
export const describeStretch = (map, start, end) => {
    /** @type {[number, number][]} */
    const runs = []
    for (const {number} of within(map?.bars ?? [], start, end)) {
        const run = runs.at(-1)
        if (run && run[1] === number - 1) {run[1] = number} else {runs.push([number, number])}
    }
    const bars = runs.map(([first, last]) => first === last ? `bar ${first}` : `bars ${first}-${last}`)
    const sections = [...new Set(within(map?.sections ?? [], start, end).map(({name}) => name))]
    const words = [bars.join(", then "), sections.join(", "), `${clock(start)} to ${clock(end)}`]
    return {start_s: start, end_s: end, bars, sections, text: words.filter(Boolean).join(" · ")}
}
