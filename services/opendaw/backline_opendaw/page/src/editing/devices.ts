import {Box, Field, IndexedBox} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {InstrumentFactories, InstrumentFactory} from "@opendaw/studio-adapters"
import {
    AudioUnitBox, MetaDataBox, NeuralAmpDeviceBox, NeuralAmpModelBox, PlayfieldDeviceBox,
    PlayfieldSampleBox, SoundfontDeviceBox, TrackBox
} from "@opendaw/studio-boxes"
import {EffectBox, EffectFactories, EffectFactory, Project} from "@opendaw/studio-core"
import {Pointers} from "@opendaw/studio-enums"
import {audioFileBox, Sample, soundfontFileBox} from "../assets"
import {BUILT_INS, builtInCode} from "../built-in"
import {inputBoxes, sampleBoxes, trackBoxes} from "../helpers"
import {boxOf, idOf, renumber, repoint, setValues, tagSound, typeOf, Values, vertexAt} from "./boxes"
import {copyOf} from "./copying"
import {scriptSteps} from "./scripts"

type NewDevice = {unit: string, type: string, name: string, values: Values, sound: string}
type NewPad = {kit: string, note: number, sample: Sample, values: Values}

export const instrumentFactories: Record<string, InstrumentFactory> = InstrumentFactories.Named

export const effectFactories: Record<string, EffectFactory> =
    {...EffectFactories.AudioNamed, Modular: EffectFactories.Modular, ...EffectFactories.MidiNamed}

/** The engine's device that stands for a type. */
const hostType = (type: string): string =>
    type in BUILT_INS ? {instrument: "Apparat", effect: "Werkstatt"}[BUILT_INS[type].kind] : type

export const setUp = (project: Project, device: Box, {type, name, values, sound}: Omit<NewDevice, "unit">): void => {
    if (type in BUILT_INS) {scriptSteps.setScript(project, {device: idOf(device), code: builtInCode(type), values})}
    setValues(device, type in BUILT_INS ? {label: name} : {label: name, ...values})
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

/** Swaps a track's instrument. Sidechains that listened to the old one, or to its pads, listen to the new. */
export const replaceInstrument = (unit: AudioUnitBox, create: () => Box): Box => {
    const old = inputBoxes(unit)
    const listeners = old.flatMap<Box>(box => box instanceof PlayfieldDeviceBox ? [box, ...sampleBoxes(box)] : [box])
        .flatMap(box => box.pointerHub.filter(Pointers.SideChain))
    old.forEach(box => box.delete())
    renumber(trackBoxes(unit))
    const instrument = create()
    listeners.filter(({box}) => box.isAttached()).forEach(pointer => pointer.refer(instrument))
    return instrument
}

/** `host` is a track, a pad or a branch of a composite effect. */
export const chainOf = (host: Box, type: string): Field =>
    vertexAt(host, effectFactories[type]?.type === "midi" ? "midiEffects" : "audioEffects") as Field

type Loading = {device: string, file: {id: string, name: string}}

export const deviceSteps = {
    addPad: createPad,

    /** For any box that plays a file. */
    setSample: (project: Project, {box, sample}: {box: string, sample: Sample}) =>
        repoint(boxOf<PlayfieldSampleBox>(project, box).file, audioFileBox(project, sample)),

    setSoundfont: (project: Project, {device, file}: Loading) =>
        repoint(boxOf<SoundfontDeviceBox>(project, device).file, soundfontFileBox(project, file)),

    setAmpModel: (project: Project, {device, file: {id, name}, model}: Loading & {model: string}) => {
        const {boxGraph} = project
        repoint(boxOf<NeuralAmpDeviceBox>(project, device).model, boxGraph.findBox(UUID.parse(id))
            .unwrapOrElse(() => NeuralAmpModelBox.create(boxGraph, UUID.parse(id), box => setValues(box, {label: name, model}))))
    },

    setInstrument: (project: Project, device: NewDevice) => {
        const unit = boxOf<AudioUnitBox>(project, device.unit)
        const {create, defaultIcon} = instrumentFactories[hostType(device.type)]
        setUp(project, replaceInstrument(unit, () => create(project.boxGraph, unit.input, device.name, defaultIcon)), device)
    },

    addEffect: (project: Project, device: NewDevice & {index: number}) => {
        const chain = chainOf(boxOf(project, device.unit), device.type)
        setUp(project, project.api.insertEffect(chain as never, effectFactories[hostType(device.type)], device.index), device)
    },

    /** `index` counts the chain without the effect itself. */
    moveEffect: (project: Project, {effect, host, index}: {effect: string, host: string, index: number}) => {
        const box = boxOf<EffectBox>(project, effect)
        project.api.moveEffects(chainOf(boxOf(project, host), typeOf(box)) as never, [box], index)
    },

    copyEffect: (project: Project, copy: {effect: string, host: string, index: number, name: string}) => {
        const source = boxOf<EffectBox>(project, copy.effect)
        insertCopy(project, source, chainOf(boxOf(project, copy.host), typeOf(source)), copy.index, copy.name)
    },

    copyPad: (project: Project, {pad, kit, note}: {pad: string, kit: string, note: number}) => {
        const device = boxOf<PlayfieldDeviceBox>(project, kit).samples
        setValues(copyOf(project, boxOf(project, pad), {pointers: {device}}), {index: note})
    }
}

export const insertCopy = (project: Project, source: Box, chain: Field, at: number, label: string): void => {
    const index = IndexedBox.insertOrder(chain, at)
    // A copy was put there by the user, so no change of sound takes it away.
    const without = (box: Box) => box instanceof TrackBox || box instanceof MetaDataBox
    setValues(copyOf(project, source, {pointers: {host: chain}, without}), {index, label})
}
