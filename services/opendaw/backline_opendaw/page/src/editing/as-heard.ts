// What a project asks for and the engine does not do by itself. These change the project, so they
// are for the copy that is rendered.
import {UUID} from "@opendaw/lib-std"
import {InstrumentFactories, TrackType} from "@opendaw/studio-adapters"
import {
    AudioBusBox, AudioUnitBox, GrooveShuffleBox, TrackBox, ZeitgeistDeviceBox
} from "@opendaw/studio-boxes"
import {AudioContentFactory, Project} from "@opendaw/studio-core"
import {AudioSendRouting, AudioUnitType} from "@opendaw/studio-enums"
import {audioFileBox, Sample} from "../assets"
import {allAUBoxes, effectBoxes, midiEffectBoxes, noteTrackBoxes, sendBoxes, trackBoxes} from "../helpers"
import {sampleUrl} from "../loaders"
import {withStableIds} from "../stable-ids"
import {renumber, setValues, tagsOf} from "./boxes"
import {record} from "./changes"
import {duckSteps, expressionSteps, followTuning} from "./controllers"
import {replaceInstrument} from "./devices"
import {routePads} from "./pad-outputs"

/** The engine takes every send before the fader. From a bus behind the track, that is after it. */
const sendAfterFader = (project: Project, unit: AudioUnitBox): void => {
    const {boxGraph, rootBox, primaryAudioBusBox} = project
    const sends = sendBoxes(unit).filter(send => send.routing.getValue() === AudioSendRouting.Post)
    if (sends.length === 0) {return}
    const index = allAUBoxes(project).length
    const tap = AudioUnitBox.create(boxGraph, UUID.generate(), box => {
        setValues(box, {type: AudioUnitType.Bus, index})
        box.collection.refer(rootBox.audioUnits)
        box.output.refer(unit.output.targetVertex.unwrapOrElse(primaryAudioBusBox.input) as never)
    })
    unit.output.refer(AudioBusBox.create(boxGraph, UUID.generate(), box => {
        box.collection.refer(rootBox.audioBusses)
        box.output.refer(tap.input)
    }).input)
    sends.forEach(send => send.audioUnit.refer(tap.auxSends))
}

/** The engine shuffles only notes that pass through a Zeitgeist. */
const swing = (project: Project, unit: AudioUnitBox): void => {
    const {swing, swingGrid} = tagsOf(project.rootBox)
    if (typeof swing !== "number" || swing === 50 || noteTrackBoxes(unit).length === 0) {return}
    const groove = GrooveShuffleBox.create(project.boxGraph, UUID.generate(), box =>
        setValues(box, {amount: swing / 100, duration: swingGrid === "1/8" ? 960 : 480}))
    ZeitgeistDeviceBox.create(project.boxGraph, UUID.generate(), box => {
        box.index.setValue(midiEffectBoxes(unit).length)
        box.groove.refer(groove)
        box.host.refer(unit.midiEffects)
    })
}

const playFrozen = (project: Project, unit: AudioUnitBox, sample: Sample): void => {
    const {boxGraph} = project
    const played = trackBoxes(unit).filter(lane => lane.type.getValue() !== TrackType.Value)
    for (const box of [...midiEffectBoxes(unit), ...effectBoxes(unit)]) {box.delete()}
    // They stay, unheard, because the length of the song is taken from them.
    played.forEach(lane => lane.enabled.setValue(false))
    const {create, defaultIcon} = InstrumentFactories.Tape
    replaceInstrument(unit, () => create(boxGraph, unit.input, sample.name, defaultIcon))
    renumber(trackBoxes(unit))
    const index = trackBoxes(unit).length
    const targetTrack = TrackBox.create(boxGraph, UUID.generate(), box => {
        setValues(box, {index, type: TrackType.Audio})
        box.tracks.refer(unit.tracks)
        box.target.refer(unit)
    })
    AudioContentFactory.createNotStretchedRegion({
        boxGraph, targetTrack, position: 0, audioFileBox: audioFileBox(project, sample),
        sample: {name: sample.name, duration: sample.seconds} as never
    })
}

/** Frozen audio stays in the workspace that made it. Anywhere else the track plays live. */
const frozenAudio = async (unit: AudioUnitBox): Promise<Sample | undefined> => {
    const sample = tagsOf(unit).frozen as Sample | undefined
    if (typeof sample?.id !== "string" || !UUID.validateString(sample.id) || !(sample.seconds > 0)) {return undefined}
    return (await fetch(sampleUrl(UUID.parse(sample.id)), {method: "HEAD"})).ok ? sample : undefined
}

/** Call it outside a transaction, after measuring the song: frozen audio includes its tail. */
export const prepareToBeHeard = async (project: Project): Promise<void> => {
    for (const unit of allAUBoxes(project)) {
        const frozen = await frozenAudio(unit)
        const steps = [
            () => frozen ? playFrozen(project, unit, frozen) : swing(project, unit),
            () => sendAfterFader(project, unit)
        ]
        let purpose = steps.length
        const transact = (step: () => void) => record(project.boxGraph, () => withStableIds(unit, purpose++, step))
        if (!frozen) {
            [() => followTuning(project, unit), ...expressionSteps(project, unit), ...duckSteps(project, unit)].forEach(transact)
        }
        steps.forEach((step, purpose) => record(project.boxGraph, () => withStableIds(unit, purpose, step)))
        routePads(project, unit, transact)
    }
}
