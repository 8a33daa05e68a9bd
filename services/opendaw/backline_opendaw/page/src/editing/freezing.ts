import {ProjectSkeleton} from "@opendaw/studio-adapters"
import {AudioUnitBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {env} from "../environment"
import {effectBoxes, sendBoxes, trackBoxes} from "../helpers"
import {boxOf, renumber, setValues, targetOf} from "./boxes"
import {record, toBase64} from "./changes"

const openStrip = (unit: AudioUnitBox): void => {
    setValues(unit, {volume: 0, panning: 0, mute: false})
    trackBoxes(unit).filter(({target}) => targetOf(target) === unit && target.targetVertex.unwrap().isField())
        .forEach(lane => lane.delete())
    renumber(trackBoxes(unit))
}

/** A copy in which the track reaches the output as it leaves its last effect. */
export const exportForFreezing = (project: Project, {unit: id}: {unit: string}): string => {
    const copy = Project.fromSkeleton(env, ProjectSkeleton.decode(project.toArrayBuffer()))
    const unit = boxOf<AudioUnitBox>(copy, id)
    const master = copy.primaryAudioUnitBox
    record(copy.boxGraph, () => {
        [...sendBoxes(unit), ...effectBoxes(master)].forEach(box => box.delete())
        unit.output.refer(copy.primaryAudioBusBox.input)
        openStrip(unit)
        openStrip(master)
    })
    const od = toBase64(copy.toArrayBuffer())
    copy.terminate()
    return od
}
