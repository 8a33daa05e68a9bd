import {Box, PrimitiveField, Vertex} from "@opendaw/lib-box"
import {Waveshaper} from "@opendaw/lib-dsp"
import {StringMapping, ValueMapping} from "@opendaw/lib-std"
import {ScriptDeclaration} from "@opendaw/studio-adapters"
import {WerkstattDeviceBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {scriptParams} from "../helpers"
import {encodeValue, fieldAt, typeOf, Value} from "./boxes"

type Mappings = {valueMapping: ValueMapping<any>, stringMapping: StringMapping<any>}

// More steps than the longest list of labels has, so that sweeping a control meets every one.
const SWEEP_STEPS = 128

const choice = (values: ReadonlyArray<Value>, labels = values.map(String)): Mappings =>
    ({valueMapping: ValueMapping.values(values), stringMapping: StringMapping.values("", values, labels)})

const number = (valueMapping: ValueMapping<number>, unit = ""): Mappings =>
    ({valueMapping, stringMapping: StringMapping.numeric({unit})})

const toggle: Mappings = {valueMapping: ValueMapping.bool, stringMapping: StringMapping.bool}

const upTo = (count: number) => [...Array(count).keys()]

/** Pitch, wave and level for each of two lines, with eight stages each. */
const neonEnvelopes = Object.fromEntries(upTo(6).flatMap(envelope => [
    ...["rate", "level"].flatMap(name => upTo(8).map(stage => [`${name}${stage + 1}`, number(ValueMapping.linear(0, 99))])),
    ["sustain", number(ValueMapping.linearInteger(0, 8))],
    ["end", number(ValueMapping.linearInteger(1, 8))]
].map(([name, mappings]) => [`envelopes.${envelope}.${name}`, mappings as Mappings])))

/** What the app sets from menus and editors. The engine has no parameter for these, so they cannot be automated. */
const SETTINGS: Record<string, Record<string, Mappings>> = {
    Convolver: {normalize: toggle, reverse: toggle},
    Fold: {overSampling: choice([0, 1, 2], ["2", "4", "8"])},
    MIDIOutput: {channel: choice(upTo(16), upTo(16).map(at => String(at + 1)))},
    Maximizer: {lookahead: toggle},
    ModuleDelay: {time: number(ValueMapping.exponential(1, 10_000), "ms")},
    ModuleGain: {gain: number(ValueMapping.DefaultDecibel, "dB")},
    ModuleMultiplier: {multiplier: number(ValueMapping.unipolar())},
    Neon: neonEnvelopes,
    NeuralAmp: {mono: toggle},
    Soundfont: {presetIndex: number(ValueMapping.linearInteger(0, 65_535))},
    StereoTool: {panningMixing: choice([0, 1], ["linear", "equal power"])},
    Vocoder: {bandCount: choice([8, 12, 16]), modulatorSource:
        choice(["noise-white", "noise-pink", "noise-brown", "self", "external"])},
    Waveshaper: {equation: choice(Waveshaper.Equations)},
    Zeitgeist: {
        "groove.amount": number(ValueMapping.unipolar(), "%"),
        "groove.duration": choice([480, 960, 1920, 3840], ["1/8", "1/4", "1/2", "1/1"])
    }
}

const settingsOf = (box: Box) => SETTINGS[typeOf(box)] ?? {}

const pathsByBoxName = new Map<string, ReadonlyArray<string>>()

export const isScripted = (box: Box): box is WerkstattDeviceBox =>
    ["Apparat", "Spielwerk", "Werkstatt"].includes(typeOf(box))

/** The fields that a user can set. The others are internal or obsolete. */
export const parameterPaths = (project: Project, box: Box): ReadonlyArray<string> => {
    if (isScripted(box)) {return scriptParams(box).map(({label}) => `@${label.getValue()}`)}
    const walk = (parent: Vertex, prefix: string): Array<string> => parent.fields().flatMap(field => {
        const path = prefix + field.fieldName
        if (!(field instanceof PrimitiveField)) {return walk(field, `${path}.`)}
        return project.parameterFieldAdapters.opt(field.address).nonEmpty() ? [path] : []
    })
    if (!pathsByBoxName.has(box.name)) {
        pathsByBoxName.set(box.name, [...new Set([...walk(box, ""), ...Object.keys(settingsOf(box))])])
    }
    return pathsByBoxName.get(box.name)!
}

const declarationOf = (box: WerkstattDeviceBox, path: string) =>
    ScriptDeclaration.parseParams(box.code.getValue()).find(({label}) => `@${label}` === path)

export const mappingsOf = (project: Project, box: Box, path: string): Mappings => {
    if (!isScripted(box)) {
        return settingsOf(box)[path] ?? project.parameterFieldAdapters.get(fieldAt(box, path).address)
    }
    const declared = declarationOf(box, path)
    return declared === undefined ? number(ValueMapping.unipolar()) : ScriptDeclaration.resolveParamMappings(declared)
}

export const describeParameters = (project: Project, box: Box) => parameterPaths(project, box).map(path => {
    const mappings = mappingsOf(project, box, path)
    const {valueMapping, stringMapping} = mappings
    const initial = isScripted(box) ? declarationOf(box, path)?.defaultValue ?? 0 : fieldAt(box, path).getValue()
    const isStepped = !valueMapping.floating()
    const reachesSilence = valueMapping.y(0) === Number.NEGATIVE_INFINITY
    return {
        path,
        initial: encodeValue(initial),
        // A level jumps from silence to its lowest number just above the bottom of its travel.
        min: reachesSilence ? Math.round(valueMapping.y(1e-9) as number) : valueMapping.y(0),
        max: valueMapping.y(1),
        reachesSilence,
        // Printed at 1, where no prefix such as "m" or "k" is added.
        unit: stringMapping.x(isStepped ? initial : 1).unit,
        steps: isStepped ? labelledSteps(mappings) : null,
        automatable: !(path in settingsOf(box))
    }
})

const labelledSteps = ({valueMapping, stringMapping}: Mappings) => {
    const sweep = Array.from({length: SWEEP_STEPS + 1}, (_, step) => valueMapping.y(step / SWEEP_STEPS))
    return [...new Set(sweep)].map(value => ({value, label: stringMapping.x(value).value}))
}
