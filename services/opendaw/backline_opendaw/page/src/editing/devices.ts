import {Box, IndexedBox} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {InstrumentFactories, InstrumentFactory} from "@opendaw/studio-adapters"
import {AudioUnitBox, PlayfieldDeviceBox, PlayfieldSampleBox} from "@opendaw/studio-boxes"
import {EffectBox, EffectFactories, EffectFactory, Project} from "@opendaw/studio-core"
import {Pointers} from "@opendaw/studio-enums"
import {audioFileBox, Sample} from "../assets"
import {inputBoxes} from "../helpers"
import {boxOf, renumber, setValues, tagSound, Values} from "./boxes"

type NewDevice = {unit: string, type: string, name: string, values: Values, sound: string}
type NewPad = {kit: string, note: number, sample: Sample, values: Values}

export const instrumentFactories: Record<string, InstrumentFactory> = InstrumentFactories.Named

const effectFactories: Record<string, EffectFactory> =
    {...EffectFactories.AudioNamed, ...EffectFactories.MidiNamed}

const setUp = (device: Box, {name, values, sound}: NewDevice): void => {
    setValues(device, {label: name, ...values})
    tagSound(device, sound)
}

export const createPad = (project: Project, {kit, note, sample, values}: NewPad): Box => {
    const file = audioFileBox(project, sample)
    return PlayfieldSampleBox.create(project.boxGraph, UUID.generate(), box => {
        box.device.refer(boxOf<PlayfieldDeviceBox>(project, kit).samples)
        box.file.refer(file)
        setValues(box, {index: note, ...values})
    })
}

export const deviceSteps = {
    addPad: createPad,

    setSample: (project: Project, {pad, sample}: {pad: string, sample: Sample}) => {
        const {file} = boxOf<PlayfieldSampleBox>(project, pad)
        const previous = file.targetVertex.unwrap().box
        file.refer(audioFileBox(project, sample))
        if (previous.pointerHub.filter(Pointers.AudioFile).length === 0) {previous.delete()}
    },

    setInstrument: (project: Project, device: NewDevice) => {
        const unit = boxOf<AudioUnitBox>(project, device.unit)
        const {create, defaultIcon} = instrumentFactories[device.type]
        inputBoxes(unit).forEach(box => box.delete())
        setUp(create(project.boxGraph, unit.input, device.name, defaultIcon), device)
    },

    addEffect: (project: Project, device: NewDevice & {index: number}) => {
        const unit = boxOf<AudioUnitBox>(project, device.unit)
        const factory = effectFactories[device.type]
        const chain = factory.type === "midi" ? unit.midiEffects : unit.audioEffects
        setUp(project.api.insertEffect(chain, factory, device.index), device)
    },

    /** `index` counts the chain without the effect itself. */
    moveEffect: (project: Project, {effect, index}: {effect: string, index: number}) => {
        const box = boxOf<EffectBox>(project, effect)
        const chain = IndexedBox.collectIndexedBoxes(box.host.targetVertex.unwrap() as never)
        renumber(chain.filter(other => other !== box).toSpliced(index, 0, box))
    }
}
