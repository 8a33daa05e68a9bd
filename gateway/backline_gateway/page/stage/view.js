import {fill, find, showRows} from "../shared/dom.js"
import {clock} from "../shared/words.js"

/**
 * @typedef {{name: string, key?: string, tempo?: number, notes?: string}} Part
 * @typedef {Part & {number: number, time_signature?: string, backing_track?: string,
 *     click?: string, extra?: Record<string, string>}} Song
 * @typedef {{state: string, song?: string, elapsed_s?: number, left_s?: number,
 *     dropouts?: number}} Playback
 * @typedef {{name: string, ok: boolean, detail: string, simulated?: boolean}} Device
 * @typedef {{setlist: string, position: number, revision: string, songs: number, song?: Song,
 *     part?: Part, part_number?: number, parts?: number, next_part?: string,
 *     next_part_at_s?: number, next_song?: string, playback?: Playback, faults: string[],
 *     devices: Device[]}} Status what show_status gives
 */

// A title that would take three lines, or break inside a word.
const LONG_TITLE = /.{23}|\S{12}/
const main = find("main", HTMLElement)

/** @param {Playback | undefined} playback */
const isSounding = playback => playback?.state === "playing" || playback?.state === "fading"

/** @param {Status} status */
export const showPlace = ({song, part, ...status}) => {
    const [key, tempo] = [part?.key ?? song?.key, part?.tempo ?? song?.tempo]
    const capo = song?.extra?.capo
    const partCount = part ? ` · part ${status.part_number} of ${status.parts}` : ""
    const nowhere = status.position ? "No longer in the set" : "Ready"
    fill(main, {
        count: song ? `Song ${song.number} of ${status.songs}${partCount}` : status.setlist,
        song: song?.name ?? nowhere,
        part: part?.name ?? "",
        facts: [key, capo && `capo ${capo}`, tempo && `${Math.round(tempo * 10) / 10} BPM`, song?.time_signature]
            .filter(Boolean).join("  ·  "),
        notes: [part?.notes, song?.notes].filter(Boolean).join("\n"),
        coming: status.next_part ? "Next" : status.next_song ? "Next song" : "",
        next: status.next_part ?? status.next_song ?? "End of the set",
    })
    find(".song", HTMLElement).classList.toggle("long", LONG_TITLE.test(song?.name ?? ""))
    showRows(find("#devices", HTMLElement), "device", status.devices, device => device.name, (row, device) => {
        const fine = device.simulated ? "simulated" : "ok"
        fill(row, {name: device.name, state: device.ok ? fine : "FAULT"})
        row.classList.toggle("bad", !device.ok)
        row.title = device.detail
    })
}

/**
 * @param {Status} status
 * @param {number} sinceS how old the status is
 */
export const showTime = ({playback, song, next_part_at_s: nextAtS}, sinceS) => {
    const sounding = isSounding(playback)
    const [elapsedS, leftS] = [(playback?.elapsed_s ?? 0) + sinceS, (playback?.left_s ?? 0) - sinceS]
    const isThisSong = playback?.song === song?.name
    const waiting = song?.backing_track || song?.click ? "Track ready" : song ? "No track" : ""
    const over = isThisSong && {stopped: "Stopped", ended: "Ended", failed: "Cut off"}[playback?.state ?? ""]
    const doing = playback?.state === "fading" ? "Fading" : "Playing"
    const isTimed = sounding && isThisSong && nextAtS !== undefined && nextAtS > elapsedS
    fill(main, {
        playback: !playback ? "No player" : sounding ? `${doing} ${isThisSong ? "" : playback.song}` : over || waiting,
        left: sounding ? `−${clock(Math.ceil(leftS))}` : "\u00a0",
        soon: isTimed ? `in ${clock(Math.ceil(nextAtS - elapsedS))}` : "",
    })
    main.classList.toggle("sounding", sounding)
    find("progress", HTMLProgressElement).value = sounding ? elapsedS / (elapsedS + leftS || 1) : 0
}

/** @param {string[]} faults */
export const showFaults = faults => {
    const distinct = [...new Set(faults)]
    showRows(find("#faults", HTMLElement), "fault", distinct, words => words, (row, words) => fill(row, {words}))
    find("#trouble", HTMLElement).hidden = !distinct.length
}

/** What is on the screen may then be out of date. Stop is still worth a try.
 * @param {{headline: string, why: string} | null} loss */
export const showLoss = loss => {
    main.classList.toggle("lost", loss !== null)
    find("#lost", HTMLElement).hidden = !loss
    fill(main, loss ?? {headline: "", why: ""})
    for (const id of ["#back", "#next", "#play"]) {find(id, HTMLButtonElement).disabled = loss !== null}
}
