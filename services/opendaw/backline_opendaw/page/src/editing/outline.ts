// Everything about a project but its notes. Python keeps a copy and addresses things through it.
import {Box} from "@opendaw/lib-box"
import {TimeBase} from "@opendaw/lib-dsp"
import {AnyRegionBox, TrackType} from "@opendaw/studio-adapters"
import {
    AudioFileBox, AudioRegionBox, AudioUnitBox, NoteRegionBox, PlayfieldDeviceBox,
    PlayfieldSampleBox, TrackBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {
    allAUBoxes, clipBoxes, effectBoxes, inputBoxes, midiEffectBoxes, regionBoxes, sampleBoxes,
    trackBoxes
} from "../helpers"
import {encodeValue, fieldAt, idOf, soundOf, typeOf} from "./boxes"
import {unroll} from "./notes"
import {parameterPaths} from "./parameters"
import {describeTimeline} from "./timeline"

/** Describes every track and the timeline, or only those in `wanted`. */
export const outline = (project: Project, wanted?: ReadonlySet<string>) => {
    const units = allAUBoxes(project)
    const isWanted = (id: string) => wanted === undefined || wanted.has(id)
    return {
        order: units.map(idOf),
        units: units.filter(unit => isWanted(idOf(unit))).map(unit => describeUnit(project, unit)),
        timeline: isWanted("timeline") ? describeTimeline(project) : null
    }
}

const describeUnit = (project: Project, unit: AudioUnitBox) => {
    const input = inputBoxes(unit).at(0)
    const pads = input instanceof PlayfieldDeviceBox ? sampleBoxes(input) : []
    const lanes = trackBoxes(unit)
    const played = lanes.filter(lane => [TrackType.Notes, TrackType.Audio].includes(lane.type.getValue()))
    return {
        id: idOf(unit),
        type: unit.type.getValue(),
        db: encodeValue(unit.volume.getValue()),
        pan: encodeValue(unit.panning.getValue()),
        mute: unit.mute.getValue(),
        solo: unit.solo.getValue(),
        input: input === undefined ? null : describeDevice(project, input),
        noteEffects: midiEffectBoxes(unit).map(box => describeDevice(project, box)),
        effects: effectBoxes(unit).map(box => describeDevice(project, box)),
        pads: pads.map(pad =>
            ({...describeDevice(project, pad), note: pad.index.getValue(), sample: sampleOf(pad)})),
        lanes: played.map(describeLane),
        automationLanes: lanes.filter(lane => lane.type.getValue() === TrackType.Value).length,
        clips: lanes.flatMap(clipBoxes).length
    }
}

const describeDevice = (project: Project, box: Box) => ({
    id: idOf(box),
    type: typeOf(box),
    label: fieldAt(box, "label").getValue(),
    enabled: fieldAt(box, "enabled").getValue(),
    sound: soundOf(box),
    values: Object.fromEntries(parameterPaths(project, box)
        .map(path => [path, encodeValue(fieldAt(box, path).getValue())]))
})

const describeLane = (lane: TrackBox) => ({
    id: idOf(lane),
    enabled: lane.enabled.getValue(),
    regions: regionBoxes(lane).map(describeRegion)
})

const describeRegion = (region: AnyRegionBox) => ({
    id: idOf(region),
    label: region.label.getValue(),
    position: region.position.getValue(),
    duration: region.duration.getValue(),
    loopOffset: region.loopOffset.getValue(),
    loopDuration: region.loopDuration.getValue(),
    mute: region.mute.getValue(),
    notes: region instanceof NoteRegionBox ? unroll(region).length : 0,
    audio: region instanceof AudioRegionBox ? {
        sample: sampleOf(region),
        inSeconds: region.timeBase.getValue() === TimeBase.Seconds,
        offset: region.waveformOffset.getValue(),
        gain: encodeValue(region.gain.getValue())
    } : null
})

const sampleOf = ({file}: AudioRegionBox | PlayfieldSampleBox) => {
    const box = file.targetVertex.unwrap().box.asBox(AudioFileBox)
    return {id: idOf(box), name: box.fileName.getValue(), seconds: box.endInSeconds.getValue()}
}
