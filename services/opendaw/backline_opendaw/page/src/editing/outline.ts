// Everything about a project but its notes. Python keeps a copy and addresses things through it.
import {TimeBase} from "@opendaw/lib-dsp"
import {AnyClipBox, AnyRegionBox, ColorCodes, TrackType} from "@opendaw/studio-adapters"
import {
    AudioClipBox, AudioRegionBox, AudioUnitBox, AuxSendBox, NoteClipBox, NoteEventCollectionBox,
    NoteRegionBox, PlayfieldDeviceBox, TrackBox, ValueClipBox, WerkstattParameterBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {AudioSendRouting} from "@opendaw/studio-enums"
import {
    allAUBoxes, clipBoxes, effectBoxes, inputBoxes, midiEffectBoxes, regionBoxes, sampleBoxes,
    sendBoxes, trackBoxes
} from "../helpers"
import {pointsOf, stretchesOf} from "./automation"
import {digest, encodeValue, idOf, pathOf, tagsOf, targetOf} from "./boxes"
import {describeStretch} from "./content"
import {playedNotes} from "./notes"
import {describeDevice, describeNested, describeSample, describeValues, unitOf} from "./outline-devices"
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
    const output = unitOf(targetOf(unit.output))
    return {
        id: idOf(unit),
        type: unit.type.getValue(),
        db: encodeValue(unit.volume.getValue()),
        pan: encodeValue(unit.panning.getValue()),
        mute: unit.mute.getValue(),
        solo: unit.solo.getValue(),
        tags: tagsOf(unit),
        output: output === undefined ? null : idOf(output),
        sends: sendBoxes(unit).map(send => describeSend(project, send)),
        input: input === undefined ? null : describeDevice(project, input),
        noteEffects: midiEffectBoxes(unit).map(box => describeDevice(project, box)),
        effects: effectBoxes(unit).map(box => describeDevice(project, box)),
        pads: pads.map(pad => ({
            ...describeDevice(project, pad), note: pad.index.getValue(), sample: describeSample(targetOf(pad.file))
        })),
        nested: [...pads, ...effectBoxes(unit)].flatMap(box => describeNested(project, box)),
        lanes: played.map(describeLane),
        automation: lanes.filter(lane => lane.type.getValue() === TrackType.Value).map(describeAutomation),
        clips: lanes.flatMap(lane => clipBoxes(lane).map(clip => describeClip(lane, clip)))
    }
}

const describeSend = (project: Project, send: AuxSendBox) => ({
    id: idOf(send),
    bus: idOf(unitOf(targetOf(send.targetBus)) ?? project.primaryAudioUnitBox),
    pre: send.routing.getValue() === AudioSendRouting.Pre,
    values: describeValues(project, send)
})

const describeAutomation = (lane: TrackBox) => {
    const field = lane.target.targetVertex.unwrap()
    const {box} = field
    const stretches = stretchesOf(lane)
    return {
        id: idOf(lane),
        enabled: lane.enabled.getValue(),
        ...box instanceof WerkstattParameterBox
            ? {device: idOf(targetOf(box.owner)!), path: `@${box.label.getValue()}`}
            : {device: idOf(box), path: pathOf(field)},
        points: stretches.reduce((sum, {points}) => sum + points.length, 0),
        digest: digest(JSON.stringify(stretches))
    }
}

const describeLane = (lane: TrackBox) => ({
    id: idOf(lane),
    enabled: lane.enabled.getValue(),
    regions: regionBoxes(lane).map(region => describeRegion(lane, region))
})

const describeRegion = (lane: TrackBox, region: AnyRegionBox) => ({
    ...describeContent(lane, region),
    position: region.position.getValue(),
    loopOffset: region.loopOffset.getValue(),
    loopDuration: region.loopDuration.getValue()
})

const describeClip = (lane: TrackBox, clip: AnyClipBox) => ({
    ...describeContent(lane, clip),
    position: 0,
    loopOffset: 0,
    loopDuration: clip.duration.getValue(),
    lane: idOf(lane),
    slot: clip.index.getValue() + 1,
    loops: clip.triggerMode.loop.getValue(),
    tags: tagsOf(clip)
})

const describeContent = (lane: TrackBox, box: AnyRegionBox | AnyClipBox) => {
    const notes = box instanceof NoteRegionBox || box instanceof NoteClipBox ? playedNotes(box) : []
    const rows = box instanceof ValueClipBox ? pointsOf(box) : notes
    const collection = targetOf(box.events) as NoteEventCollectionBox
    return {
        id: idOf(box),
        label: box.label.getValue(),
        duration: box.duration.getValue(),
        mute: box.mute.getValue(),
        hue: box.hue.getValue() === ColorCodes.forTrackType(lane.type.getValue()) ? null : box.hue.getValue(),
        notes: notes.length,
        // A sum, because the engine keeps events in no order.
        digest: rows.reduce((sum, row) => sum + digest(row.join()) | 0, 0),
        linked: collection.owners.pointerHub.size() > 1,
        audio: box instanceof AudioRegionBox || box instanceof AudioClipBox ? describeAudio(box) : null
    }
}

const describeAudio = (box: AudioRegionBox | AudioClipBox) => ({
    sample: describeSample(targetOf(box.file)),
    inSeconds: box.timeBase.getValue() === TimeBase.Seconds,
    offset: box.waveformOffset.getValue(),
    gain: encodeValue(box.gain.getValue()),
    stretch: describeStretch(box),
    fades: box instanceof AudioRegionBox
        ? [box.fading.in, box.fading.out, box.fading.inSlope, box.fading.outSlope].map(field => field.getValue()) : []
})
