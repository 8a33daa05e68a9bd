import {UUID} from "@opendaw/lib-std"
import {AnyRegionBox, AudioUnitFactory, TransferAudioUnits} from "@opendaw/studio-adapters"
import {AudioUnitBox, TrackBox} from "@opendaw/studio-boxes"
import {AudioContentFactory, Project} from "@opendaw/studio-core"
import {AudioUnitType} from "@opendaw/studio-enums"
import {audioFileBox, Sample} from "../assets"
import {allAUBoxes, effectBoxes, midiEffectBoxes, trackBoxes} from "../helpers"
import {boxOf, renumber, setValues, Values} from "./boxes"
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
    set: (project: Project, {box, values}: {box: string, values: Values}) =>
        setValues(boxOf(project, box), values),

    addTrack: (project: Project, {type, name}: {type: string, name: string}) => {
        const {create, defaultIcon, trackType} = instrumentFactories[type]
        const capture = AudioUnitFactory.trackTypeToCapture(project.boxGraph, trackType)
        const unit = AudioUnitFactory.create(project.skeleton, AudioUnitType.Instrument, capture)
        create(project.boxGraph, unit.input, name, defaultIcon)
        createLane(unit, UUID.generate(), trackType)
    },

    addLane: (project: Project, {unit, lane, type}: {unit: string, lane: string, type: number}) =>
        createLane(boxOf(project, unit), UUID.parse(lane), type),

    copyTrack: (project: Project, {unit}: {unit: string}) =>
        TransferAudioUnits.transfer([boxOf(project, unit)], project.skeleton),

    orderTracks: (project: Project, {units}: {units: Array<string>}) =>
        renumber(units.map(id => boxOf<AudioUnitBox>(project, id))),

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
        project.boxGraph.findBox(UUID.parse(box)).ifSome(found => found.delete())
        if (owner.isAttached()) {
            for (const list of [effectBoxes, midiEffectBoxes, trackBoxes]) {renumber(list(owner))}
        } else {
            renumber(allAUBoxes(project))
        }
    }
}
