import {Interpolation} from "@opendaw/lib-dsp"
import {UUID} from "@opendaw/lib-std"
import {InterpolationFieldAdapter} from "@opendaw/studio-adapters"
import {
    LoopArea, MarkerBox, SignatureEventBox, ValueEventBox, ValueEventCollectionBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {eventBoxes, markerBoxes} from "../helpers"
import {boxOf, idOf, setValues, tagsOf, Values} from "./boxes"

/** With `glides`, the tempo moves steadily from this point to the next. */
type Tempo = {position: number, bpm: number, glides: boolean}
/** `bar` counts from 0. */
type Meter = {bar: number, numerator: number, denominator: number}

const tempoCollection = ({timelineBox}: Project) => timelineBox.tempoTrack.events.targetVertex
    .map(({box}) => box.asBox(ValueEventCollectionBox)).unwrapOrUndefined()

const describeTempo = (project: Project): Array<Tempo> => {
    const {bpm, tempoTrack} = project.timelineBox
    const collection = tempoCollection(project)
    const events = collection !== undefined && tempoTrack.enabled.getValue() ? eventBoxes(collection) : []
    if (events.length === 0) {return [{position: 0, bpm: bpm.getValue(), glides: false}]}
    return events
        .sort((a, b) => a.position.getValue() - b.position.getValue() || a.index.getValue() - b.index.getValue())
        .map(event => ({
            position: event.position.getValue(),
            bpm: event.value.getValue(),
            glides: InterpolationFieldAdapter.read(event.interpolation).type !== "none"
        }))
}

const describeLoop = ({enabled, from, to}: LoopArea) =>
    enabled.getValue() && from.getValue() < to.getValue() ? [Math.max(0, from.getValue()), to.getValue()] : null

export const describeTimeline = (project: Project) => ({
    tempo: describeTempo(project),
    meter: Array.from(project.timelineBoxAdapter.signatureTrack.iterateAll(), (event): Meter =>
        ({bar: event.accumulatedBars, numerator: event.nominator, denominator: event.denominator})),
    markers: markerBoxes(project.timelineBox.markerTrack).map(marker => ({
        id: idOf(marker),
        position: marker.position.getValue(),
        label: marker.label.getValue(),
        plays: marker.plays.getValue()
    })),
    loop: describeLoop(project.timelineBox.loopArea),
    tuning: project.rootBox.baseFrequency.getValue(),
    tags: tagsOf(project.rootBox)
})

export const timelineSteps = {
    setTempo: (project: Project, {points}: {points: Array<Tempo>}) => {
        const {boxGraph, timelineBox: {bpm, tempoTrack}} = project
        const collection = tempoCollection(project) ?? ValueEventCollectionBox.create(boxGraph, UUID.generate())
        tempoTrack.events.refer(collection.owners)
        tempoTrack.enabled.setValue(true)
        eventBoxes(collection).forEach(event => event.delete())
        bpm.setValue(points[0].bpm)
        if (points.length === 1) {return}
        points.forEach(({position, bpm: value, glides}, at) => ValueEventBox.create(boxGraph, UUID.generate(), box => {
            // The index orders two points at one position, as at the end of a glide that jumps.
            setValues(box, {position, value, index: points[at - 1]?.position === position ? 1 : 0})
            InterpolationFieldAdapter.write(box.interpolation, glides ? Interpolation.Linear : Interpolation.None)
            box.events.refer(collection.events)
        }))
    },

    setMeter: ({boxGraph, timelineBox}: Project, {points}: {points: Array<Meter>}) => {
        const {signature, signatureTrack} = timelineBox
        signatureTrack.events.pointerHub.incoming().forEach(({box}) => box.delete())
        signatureTrack.enabled.setValue(true)
        signature.nominator.setValue(points[0].numerator)
        signature.denominator.setValue(points[0].denominator)
        points.slice(1).forEach(({bar, numerator: nominator, denominator}, index) =>
            SignatureEventBox.create(boxGraph, UUID.generate(), box => {
                setValues(box, {index, relativePosition: bar - points[index].bar, nominator, denominator})
                box.events.refer(signatureTrack.events)
            }))
    },

    addMarker: ({boxGraph, timelineBox}: Project, {step: _, ...values}: Values) =>
        MarkerBox.create(boxGraph, UUID.generate(), box => {
            setValues(box, values)
            box.track.refer(timelineBox.markerTrack.markers)
        }),

    removeMarker: (project: Project, {marker}: {marker: string}) => boxOf(project, marker).delete()
}
