// A take is one version of one audio file, as the rack outlines it.

/**
 * @typedef {(tool: string, args: Record<string, unknown>) => Promise<any>} CallTool
 * @typedef {{number: number, start_s: number}} Bar
 * @typedef {{name: string, start_s: number}} Section
 * @typedef {{project: string, bars: Bar[], sections: Section[]}} BarMap
 *
 * @typedef {object} Take
 * @property {string} file
 * @property {string} label
 * @property {string} version
 * @property {number} seconds
 * @property {number} channels
 * @property {number | null} lufs
 * @property {Float32Array} peaks where full scale is 1
 * @property {number} piece_s
 * @property {number} margin_s
 * @property {string} [earlier_version]
 * @property {BarMap} [bar_map]
 */

/** @param {string} base64 */
export const bytesOf = base64 => {
    const text = atob(base64)
    const bytes = new Uint8Array(text.length)
    for (let at = 0; at < text.length; at++) {bytes[at] = text.charCodeAt(at)}
    return bytes
}

/** @param {string} path */
export const nameOf = path => path.slice(path.lastIndexOf("/") + 1)

/**
 * @param {CallTool} call
 * @param {string} file
 * @param {{version?: string, written_after?: number}} which
 * @returns {Promise<Take>}
 */
export const openTake = async (call, file, which = {}) => {
    let outline = await call("audio_outline", {file, ...which})
    while (outline.pending) {outline = await call("audio_outline", {file, version: outline.version})}
    const peaks = Float32Array.from(bytesOf(outline.peaks), level => level / 255 * outline.peak)
    return {...outline, file, label: nameOf(file), peaks}
}

/**
 * The take that a render replaced with this one, if the rack still has it.
 * @param {CallTool} call
 * @param {Take} take
 */
export const earlierTake = async (call, take) => {
    if (!take.earlier_version) {return null}
    const earlier = await openTake(call, take.file, {version: take.earlier_version})
    return {...earlier, label: `Before: ${take.label}`}
}

/**
 * For each take, the gain that makes it as loud as the quietest. Nothing is raised, so nothing clips.
 * @param {Take[]} takes
 */
export const matchingGainsDb = takes => {
    // A mono file sounds from both speakers, which is 3 LU more than its meter reads.
    const heard = takes.map(({lufs, channels}) => lufs === null ? null : lufs + (channels === 1 ? 3.01 : 0))
    const quietest = Math.min(...heard.filter(lufs => lufs !== null))
    return heard.map(lufs => lufs === null ? 0 : quietest - lufs)
}
