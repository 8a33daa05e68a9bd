// What there is to hear in the result of a render, a master or a split.
import {earlierTake, nameOf, openTake} from "./takes.js"

/**
 * @typedef {{path?: string, source?: string, track?: string, name?: string,
 *     stems?: Written[], residual?: Written}} Written
 * @typedef {{title: string, open: () => Promise<import("./player.js").Programme>}} Offer
 */

const MAX_STEMS = 32

/**
 * One offer for each file that was written, and one for each folder of stems.
 * @param {import("./takes.js").CallTool} call
 * @param {Record<string, any>} result
 * @returns {Offer[]}
 */
export const offersIn = (call, result) => {
    // By now a later render may have taken the file's name.
    const written_after = result.job ? Date.parse(result.job.created_at) / 1000 : undefined
    const open = (/** @type {string} */ path) => openTake(call, path, {written_after})
    /** @type {Written[]} */
    const listed = [result.outputs, result.files].flat().filter(file => file?.path && !file.error)
    // A split of several files lists its inputs, each with its stems.
    const files = listed.filter(file => !file.stems)
    /** @type {Written[]} */
    const stems = [result, ...listed].flatMap(split => [split.stems, split.residual].flat())
        .concat(files.filter(file => file.track)).filter(Boolean)

    /** @param {Written} file */
    const compared = ({path = "", source}) => async () => {
        const take = await open(path)
        // Without the version before, the new one can still be heard.
        const before = await (source ? openTake(call, source) : earlierTake(call, take)).catch(() => null)
        if (before?.label === take.label) {before.label = before.file}
        return {takes: before ? [before, take] : [take]}
    }

    /** @type {Map<string, Written[]>} */
    const folders = new Map()
    for (const stem of stems) {
        const folder = stem.path?.replace(/\/?[^/]*$/, "") ?? ""
        folders.set(folder, [...folders.get(folder) ?? [], stem])
    }
    return [
        ...files.filter(file => !file.track).map(file => ({title: nameOf(file.path ?? ""), open: compared(file)})),
        ...[...folders].map(([folder, all]) => {
            const title = nameOf(folder) + (all.length > MAX_STEMS ? `, the first ${MAX_STEMS} stems` : "")
            const named = async (/** @type {Written} */ {path = "", track, name}) =>
                ({...await open(path), label: track ?? name ?? nameOf(path)})
            const source = listed.find(file => file.stems?.includes(all[0]))?.path
            const takes = () => Promise.all(all.slice(0, MAX_STEMS).map(named))
            return {title, open: async () => ({takes: await takes(), asStems: true, title, source})}
        }),
    ]
}
