// Bars and sections for audio that no project stands behind.
import {callTool} from "./host.js"

/**
 * A job's result, once it has ended.
 * @param {Record<string, any>} content
 * @param {(job: {progress: number, message?: string}) => void} [onProgress]
 */
export const finished = async (content, onProgress) => {
    while (["queued", "running"].includes(content.job?.state)) {
        onProgress?.(content.job)
        content = await callTool("rack_job", {action: "wait", id: content.job.id, wait_s: 3})
    }
    return content
}

/**
 * Bar 1 begins at the first downbeat. The map names no project, which marks it as an estimate.
 * @param {string} file
 * @returns {Promise<import("../player/takes.js").BarMap>}
 */
export const estimateBarMap = async file => {
    const analysis = await finished(await callTool("audio_analyze", {files: [file], measures: ["beats", "sections"]}))
    /** @type {{tempo?: {beats_s?: number[], first_downbeat_s: number, beats_per_bar: number},
     *     sections?: {label: string, start_s: number}[]}} */
    const {tempo, sections = []} = analysis.files[0]
    const beats = tempo?.beats_s?.filter(beat => beat > tempo.first_downbeat_s - 0.01) ?? []
    const downbeats = beats.filter((_, at) => at % (tempo?.beats_per_bar ?? 4) === 0)
    return {
        project: "",
        bars: downbeats.map((start_s, at) => ({number: at + 1, start_s})),
        sections: sections.map(({label, start_s}) => ({name: label, start_s})),
    }
}
