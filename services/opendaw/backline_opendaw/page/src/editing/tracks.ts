import {Field, IndexedBox, PointerField} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {AnyRegionBox, AudioBusFactory, AudioUnitFactory} from "@opendaw/studio-adapters"
import {AudioUnitBox, TrackBox} from "@opendaw/studio-boxes"
import {AudioContentFactory, Project} from "@opendaw/studio-core"
import {AudioUnitType, Colors, IconSymbol} from "@opendaw/studio-enums"
import {audioFileBox, Sample} from "../assets"
import {allAUBoxes, sendBoxes, trackBoxes} from "../helpers"
import {boxOf, renumber, setValues, Values} from "./boxes"
import {copyOf} from "./copying"
import {instrumentFactories} from "./devices"

type NewAudio = {lane: string, sample: Sample, values: Values}

const createLane = (unit: AudioUnitBox, uuid: UUID.Bytes, type: number): void => {
    const index = trackBoxes(unit).length
    TrackBox.create(unit.graph, uuid, box => {
        setValues(box, {index, type})
        box.tracks.refer(unit.tracks)
        box.target.refer(unit)
    })
}

export const trackSteps = {
    addTrack: (project: Project, {type, name}: {type: string, name: string}) => {
        const {create, defaultIcon, trackType} = instrumentFactories[type]
        const capture = AudioUnitFactory.trackTypeToCapture(project.boxGraph, trackType)
        const unit = AudioUnitFactory.create(project.skeleton, AudioUnitType.Instrument, capture)
        create(project.boxGraph, unit.input, name, defaultIcon)
        createLane(unit, UUID.generate(), trackType)
    },

    addBus: (project: Project, {name}: {name: string}) =>
        AudioBusFactory.create(project.skeleton, name, IconSymbol.AudioBus, AudioUnitType.Bus, Colors.orange),

    addLane: (project: Project, {unit, lane, type}: {unit: string, lane: string, type: number}) =>
        createLane(boxOf(project, unit), UUID.parse(lane), type),

    copyTrack: (project: Project, {unit}: {unit: string}) => {
        const index = AudioUnitFactory.orderAndGetIndex(project.rootBox, AudioUnitType.Instrument)
        setValues(copyOf(project, boxOf(project, unit), {without: () => false}), {index})
    },

    /** For tracks, or for a track's lanes. */
    order: (project: Project, {boxes}: {boxes: Array<string>}) =>
        renumber(boxes.map(id => boxOf<AudioUnitBox | TrackBox>(project, id))),

    addAudio: (project: Project, {lane, sample, values}: NewAudio) =>
        setValues(AudioContentFactory.createNotStretchedRegion({
            boxGraph: project.boxGraph,
            targetTrack: boxOf(project, lane),
            position: values.position as number,
            audioFileBox: audioFileBox(project, sample),
            sample: {name: sample.name, duration: sample.seconds} as never
        }), values),

    moveRegion: (project: Project, {region, lane, values}: {region: string, lane: string, values: Values}) => {
        const box = boxOf<AnyRegionBox>(project, region)
        box.regions.refer(boxOf<TrackBox>(project, lane).regions)
        setValues(box, values)
    },

    /** Deletes a box with all that depends on it. The engine wants no gaps in its indices. */
    remove: (project: Project, {box, unit}: {box: string, unit: string}) => {
        const owner = boxOf<AudioUnitBox>(project, unit)
        const found = project.boxGraph.findBox(UUID.parse(box)).unwrapOrUndefined()
        if (found === undefined) {return}
        const list = found.fields().find(({fieldName}) => fieldName === "host" || fieldName === "composite")
        const siblings = (list as PointerField | undefined)?.targetVertex.unwrap() as Field | undefined
        found.delete()
        if (siblings !== undefined) {renumber(IndexedBox.collectIndexedBoxes(siblings))}
        if (found === owner) {renumber(allAUBoxes(project))}
        // Deleting a bus takes other tracks' sends with it, and their automation.
        for (const each of found === owner ? allAUBoxes(project) : [owner]) {
            renumber(sendBoxes(each))
            renumber(trackBoxes(each))
        }
    }
}
