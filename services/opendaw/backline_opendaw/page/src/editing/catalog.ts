// Asks the engine what its devices are, by making one of each in a project that is thrown away.
import {Box} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {AutomatableParameterFieldAdapter, InstrumentFactories} from "@opendaw/studio-adapters"
import {EffectFactories, Project} from "@opendaw/studio-core"
import {encodeValue, fieldAt, idOf, typeOf} from "./boxes"
import {record} from "./changes"
import {createPad} from "./devices"
import {parameterPaths} from "./parameters"
import {emptyProject} from "./projects"

// More steps than the longest list of labels has, so that sweeping a control meets every one.
const SWEEP_STEPS = 128

export const describeDevices = () => {
    const project = emptyProject()
    const made: Array<{box: Box, kind: string, description: string}> = []
    record(project.boxGraph, () => {
        for (const factory of Object.values(InstrumentFactories.Named)) {
            const {instrumentBox: box} = project.api.createAnyInstrument(factory)
            made.push({box, kind: "instrument", description: factory.description})
        }
        const {audioEffects, midiEffects} = project.primaryAudioUnitBox
        for (const factory of Object.values(EffectFactories.AudioNamed)) {
            const box = project.api.insertEffect(audioEffects, factory)
            made.push({box, kind: "effect", description: factory.description})
        }
        for (const factory of Object.values(EffectFactories.MidiNamed)) {
            const box = project.api.insertEffect(midiEffects, factory)
            made.push({box, kind: "note effect", description: factory.description})
        }
        const kit = idOf(made.find(({box}) => typeOf(box) === "Playfield")!.box)
        const sample = {id: UUID.toString(UUID.generate()), name: "", seconds: 1}
        const box = createPad(project, {kit, note: 0, sample, values: {}})
        made.push({box, kind: "pad", description: "One pad of a kit"})
    })
    const devices = made.map(({box, kind, description}) =>
        ({type: typeOf(box), kind, description, parameters: describeParameters(project, box)}))
    project.terminate()
    return devices
}

const describeParameters = (project: Project, box: Box) => parameterPaths(project, box).map(path => {
    const adapter = project.parameterFieldAdapters.get(fieldAt(box, path).address)
    const {valueMapping, stringMapping} = adapter
    const isStepped = !valueMapping.floating()
    const reachesSilence = valueMapping.y(0) === Number.NEGATIVE_INFINITY
    return {
        path,
        initial: encodeValue(adapter.getValue()),
        // A level jumps from silence to its lowest number just above the bottom of its travel.
        min: reachesSilence ? Math.round(valueMapping.y(1e-9) as number) : valueMapping.y(0),
        max: valueMapping.y(1),
        reachesSilence,
        // Printed at 1, where no prefix such as "m" or "k" is added.
        unit: stringMapping.x(isStepped ? adapter.getValue() : 1).unit,
        steps: isStepped ? labelledSteps(adapter) : null
    }
})

const labelledSteps = ({valueMapping, stringMapping}: AutomatableParameterFieldAdapter) => {
    const sweep = Array.from({length: SWEEP_STEPS + 1}, (_, step) => valueMapping.y(step / SWEEP_STEPS))
    return [...new Set(sweep)].map(value => ({value, label: stringMapping.x(value).value}))
}
