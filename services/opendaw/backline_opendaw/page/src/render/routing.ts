// Tracks are silenced by sending them to a dead end. Automation could undo a mute, a muted track
// feeds no sidechain, and the engine plays a track that has no output on the master.
import {PointerField} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {AudioBusBox, AudioUnitBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {AudioUnitType} from "@opendaw/studio-enums"
import {originals} from "../editing/pad-outputs"
import {allAUBoxes, sendBoxes} from "../helpers"

type Cable = {from: AudioUnitBox, to: AudioUnitBox | undefined, plug: PointerField}

const unitBehind = (pointer: PointerField): AudioUnitBox | undefined => {
    const bus = pointer.targetVertex.unwrapOrUndefined()?.box
    const unit = bus instanceof AudioBusBox && bus.output.targetVertex.unwrapOrUndefined()?.box
    return unit instanceof AudioUnitBox ? unit : undefined
}

const cables = (project: Project): Array<Cable> => allAUBoxes(project).flatMap(from => [
    {from, to: unitBehind(from.output), plug: from.output},
    ...sendBoxes(from).map(send => ({from, to: unitBehind(send.targetBus), plug: send.targetBus}))
]).filter(({to}) => to !== undefined)

const silence = (project: Project, unwanted: Array<Cable>): void => {
    if (unwanted.length === 0) {return}
    const {boxGraph, primaryAudioBusBox, rootBox} = project
    const index = allAUBoxes(project).length
    const unit = AudioUnitBox.create(boxGraph, UUID.generate(), box => {
        box.type.setValue(AudioUnitType.Bus)
        box.index.setValue(index)
        box.mute.setValue(true)
        box.collection.refer(rootBox.audioUnits)
        box.output.refer(primaryAudioBusBox.input)
    })
    const deadEnd = AudioBusBox.create(boxGraph, UUID.generate(), box => {
        box.enabled.setValue(false)
        box.collection.refer(rootBox.audioBusses)
        box.output.refer(unit.input)
    })
    unwanted.forEach(({plug}) => plug.refer(deadEnd.input))
}

/** A kit brings the twins that play its routed pads. */
const unitsById = (project: Project, ids: ReadonlyArray<string>): Array<AudioUnitBox> =>
    allAUBoxes(project).filter(unit =>
        [unit, originals.get(unit) ?? unit].some(({address}) => ids.includes(UUID.toString(address.uuid))))

const reachable = (
    units: Array<AudioUnitBox>, all: Array<Cable>, near: "from" | "to", far: "from" | "to"
): Set<AudioUnitBox | undefined> => {
    const found = new Set<AudioUnitBox | undefined>(units)
    for (const unit of found) {
        all.filter(cable => cable[near] === unit).forEach(cable => found.add(cable[far]))
    }
    return found
}

/** Keeps what flows through these units: all that feeds them, and their way to the output. */
export const keepOnly = (project: Project, ids: ReadonlyArray<string>): void => {
    const all = cables(project)
    const kept = unitsById(project, ids)
    const downstream = reachable(kept, all, "from", "to")
    const upstream = reachable(kept, all, "to", "from")
    silence(project, all.filter(({from, to}) => !downstream.has(from) && !upstream.has(to)))
    // A solo elsewhere would silence the very tracks that were asked for.
    allAUBoxes(project).forEach(unit => unit.solo.setValue(false))
}

export const leaveOut = (project: Project, ids: ReadonlyArray<string>): void => {
    const dropped = unitsById(project, ids)
    silence(project, cables(project).filter(({from}) => dropped.includes(from)))
}
