// Presets are the app's own .odp files: a small graph with one track in it.
import {Box, BoxGraph} from "@opendaw/lib-box"
import {Option} from "@opendaw/lib-std"
import {PresetEncoder, PresetHeader} from "@opendaw/studio-adapters"
import {AudioUnitBox, BoxIO} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {builtInType} from "../built-in"
import {effectBoxes, inputBoxes, midiEffectBoxes} from "../helpers"
import {Refusal} from "../refusal"
import {boxOf, idOf, setValues, typeOf} from "./boxes"
import {fromBase64, toBase64} from "./changes"
import {copyOf} from "./copying"
import {chainOf, effectFactories, insertCopy, replaceInstrument} from "./devices"

const HEADER_BYTES = 8

/** With `unit`, its instrument and those of its effects that are listed. */
export const encodePreset = (project: Project, {unit, effects}: {unit?: string, effects: Array<string>}): string => {
    const boxes = effects.map(id => boxOf(project, id))
    if (unit === undefined) {
        const isMidi = effectFactories[typeOf(boxes[0])]?.type === "midi"
        return toBase64(PresetEncoder.encodeEffects(boxes, PresetHeader.ChainKind[isMidi ? "Midi" : "Audio"]))
    }
    const source = boxOf<AudioUnitBox>(project, unit)
    const left = new Set<Box>([...midiEffectBoxes(source), ...effectBoxes(source)])
    boxes.forEach(box => left.delete(box))
    return toBase64(PresetEncoder.encode(source, {excludeEffect: box => left.has(box)}))
}

const open = (preset: string) => {
    try {
        const bytes = fromBase64(preset)
        const header = new DataView(bytes)
        if (header.getInt32(0) !== PresetHeader.MAGIC_HEADER_OPEN || header.getInt32(4) !== PresetHeader.FORMAT_VERSION) {
            throw new Error("wrong header")
        }
        const graph = new BoxGraph<BoxIO.TypeMap>(Option.wrap(BoxIO.create))
        graph.fromArrayBuffer(bytes.slice(HEADER_BYTES))
        const unit = graph.boxes().filter(box => box instanceof AudioUnitBox).find(box => box.type.getValue() !== "output")!
        const instrument = inputBoxes(unit).find(box => !["NoopInstrument", "AudioBus"].includes(typeOf(box)))
        return {instrument, effects: [...midiEffectBoxes(unit), ...effectBoxes(unit)]}
    } catch {
        throw new Refusal("invalid_argument", "The file is not an openDAW preset (.odp), or it is damaged.")
    }
}

export const inspectPreset = ({preset}: {preset: string}) => {
    const {instrument, effects} = open(preset)
    return {
        instrument: instrument === undefined ? null : typeOf(instrument),
        effects: effects.map(box => ({id: idOf(box), type: builtInType(box) ?? typeOf(box), label: box.label.getValue()}))
    }
}

type Applying = {
    preset: string
    unit: string
    /** The track's name, if it takes the preset's instrument. */
    instrument: string | null
    effects: Array<{id: string, host: string, index: number, name: string}>
}

export const presetSteps = {
    applyPreset: (project: Project, {preset, unit: id, instrument: label, effects: wanted}: Applying) => {
        const {instrument, effects} = open(preset)
        const unit = boxOf<AudioUnitBox>(project, id)
        if (label !== null) {
            setValues(replaceInstrument(unit, () => copyOf(project, instrument!, {pointers: {host: unit.input}})), {label})
        }
        for (const {id, host, index, name} of wanted) {
            const effect = effects.find(box => idOf(box) === id)!
            insertCopy(project, effect, chainOf(boxOf(project, host), typeOf(effect)), index, name)
        }
    }
}
