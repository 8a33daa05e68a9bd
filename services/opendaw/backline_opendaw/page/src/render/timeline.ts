import {ppqn} from "@opendaw/lib-dsp"
import {Project} from "@opendaw/studio-core"
import {markerBoxes} from "../helpers"

const MAX_LEGS = 100_000

/** The sections that the engine may repeat. The last marker opens none. */
const sections = ({timelineBox: {markerTrack}}: Project) => {
    const markers = markerTrack.enabled.getValue() ? markerBoxes(markerTrack) : []
    return markers.slice(0, -1).map((marker, index) =>
        ({marker, start: marker.position.getValue(), end: markers[index + 1].position.getValue()}))
}

/** Switches off all that would play for ever, and names the markers that would have. */
export const straighten = (project: Project): Array<string> => {
    project.timelineBox.loopArea.enabled.setValue(false)
    const endless = sections(project).filter(({marker}) => marker.plays.getValue() < 1)
    endless.forEach(({marker}) => marker.plays.setValue(1))
    return endless.map(({marker}) => marker.label.getValue())
}

/** The time that repeated sections add to a song which ends at `songEnd`. */
export const repeatedSeconds = (project: Project, songEnd: ppqn): number => sections(project)
    .filter(({start}) => start < songEnd)
    .map(({marker, start, end}) =>
        (marker.plays.getValue() - 1) * project.tempoMap.intervalToSeconds(start, end))
    .reduce((sum, seconds) => sum + seconds, 0)

/** From the second `at` of a pass, the timeline is played from `start` to `end`, in seconds. */
export type Leg = {at: number, start: number, end: number}

/** The way that a pass takes through the timeline. Each repeat of a section begins a leg. */
export const legs = (project: Project): Array<Leg> => {
    const found = [{at: 0, start: 0, end: Infinity}]
    for (const section of sections(project)) {
        const [start, end] = [section.start, section.end].map(position => project.tempoMap.ppqnToSeconds(position))
        for (let play = 1; play < section.marker.plays.getValue() && found.length < MAX_LEGS; play++) {
            const last = Object.assign(found.at(-1)!, {end})
            found.push({at: last.at + end - last.start, start, end: Infinity})
        }
    }
    return found
}

export const allRegions = (project: Project) => project.rootBoxAdapter.audioUnits.adapters()
    .flatMap(unit => unit.tracks.values())
    .flatMap(track => track.regions.collection.asArray())

/** Lets nothing begin from `position` on, so that only what is sounding there rings out. */
export const endRegionsAt = (project: Project, position: ppqn): void => {
    for (const region of allRegions(project).filter(region => !region.isValueRegion())) {
        if (region.position >= position) {
            region.box.mute.setValue(true)
        } else if (region.complete > position) {
            if (region.isAudioRegion()) {
                const {out} = region.box.fading
                out.setValue(Math.max(0, out.getValue() - (region.complete - position)))
            }
            region.duration = position - region.position
        }
    }
}
