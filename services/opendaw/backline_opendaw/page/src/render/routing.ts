// Tracks are silenced by unplugging them, not by muting: automation can undo a mute, and an
// unplugged track still feeds the sidechains that listen to it.
import {PointerField} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {AudioBusBox, AudioUnitBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {allAUBoxes, sendBoxes} from "../helpers"

type Cable = {from: AudioUnitBox, to: AudioUnitBox | undefined, unplug(): void}

const unitBehind = (pointer: PointerField): AudioUnitBox | undefined => {
    const bus = pointer.targetVertex.unwrapOrUndefined()?.box
    const unit = bus instanceof AudioBusBox && bus.output.targetVertex.unwrapOrUndefined()?.box
    return unit instanceof AudioUnitBox ? unit : undefined
}

const cables = (project: Project): Array<Cable> => allAUBoxes(project).flatMap(from => [
    {from, to: unitBehind(from.output), unplug: () => from.output.defer()},
    ...sendBoxes(from).map(send => ({from, to: unitBehind(send.targetBus), unplug: () => send.delete()}))
]).filter(({to}) => to !== undefined)

const unitsById = (project: Project, ids: ReadonlyArray<string>): Array<AudioUnitBox> =>
    allAUBoxes(project).filter(unit => ids.includes(UUID.toString(unit.address.uuid)))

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
    all.filter(({from, to}) => !downstream.has(from) && !upstream.has(to))
        .forEach(cable => cable.unplug())
    // A solo elsewhere would silence the very tracks that were asked for.
    allAUBoxes(project).forEach(unit => unit.solo.setValue(false))
}

export const leaveOut = (project: Project, ids: ReadonlyArray<string>): void => {
    const dropped = unitsById(project, ids)
    cables(project).filter(({from}) => dropped.includes(from)).forEach(cable => cable.unplug())
}
