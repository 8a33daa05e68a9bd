// Asks the engine what its devices are, by making one of each in a project that is thrown away.
import {Box} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {InstrumentFactories} from "@opendaw/studio-adapters"
import {BUILT_INS, builtInType} from "../built-in"
import {boxSteps, idOf, typeOf} from "./boxes"
import {record} from "./changes"
import {createPad, effectFactories, setUp} from "./devices"
import {describeParameters} from "./parameters"
import {emptyProject} from "./projects"

export const describeDevices = () => {
    const project = emptyProject()
    const made: Array<{box: Box, kind: string, description: string}> = []
    record(project.boxGraph, () => {
        for (const factory of Object.values(InstrumentFactories.Named)) {
            const {instrumentBox: box} = project.api.createAnyInstrument(factory)
            made.push({box, kind: "instrument", description: factory.description})
        }
        const {audioEffects, midiEffects} = project.primaryAudioUnitBox
        for (const factory of Object.values(effectFactories)) {
            const isAudio = factory.type === "audio"
            const box = project.api.insertEffect(isAudio ? audioEffects : midiEffects, factory)
            const description = factory.description || "Modules and wires. The engine keeps them, but plays none"
            made.push({box, kind: isAudio ? "effect" : "note effect", description})
        }
        for (const [type, {kind, description}] of Object.entries(BUILT_INS)) {
            const box = kind === "effect" ? project.api.insertEffect(audioEffects, effectFactories.Werkstatt)
                : project.api.createAnyInstrument(InstrumentFactories.Apparat).instrumentBox
            setUp(project, box, {type, name: type, values: {}, sound: ""})
            made.push({box, kind, description})
        }
        const kit = idOf(made.find(({box}) => typeOf(box) === "Playfield")!.box)
        const sample = {id: UUID.toString(UUID.generate()), name: "", seconds: 1}
        const box = createPad(project, {kit, note: 0, sample, values: {}})
        made.push({box, kind: "pad", description: "One pad of a kit"})
    })
    record(project.boxGraph, () => {
        const first = (type: string) => project.boxGraph.boxes().find(box => typeOf(box) === type)!
        const create = (type: string, pointers: Record<string, string>) =>
            boxSteps.create(project, {type, box: UUID.toString(UUID.generate()), values: {}, pointers})
        const unit = project.primaryAudioUnitBox
        const send = create("AuxSend",
            {audioUnit: `${idOf(unit)}/auxSends`, targetBus: `${idOf(project.primaryAudioBusBox)}/input`})
        for (const box of [unit, send, first("AudioEffectCompositeCell")]) {
            made.push({box, kind: "fixture", description: ""})
        }
        const setup = project.rootBox.modularSetups.pointerHub.incoming()[0].box
        for (const type of ["ModuleDelay", "ModuleGain", "ModuleMultiplier"]) {
            const box = create(type, {"attributes.collection": `${idOf(setup)}/modules`})
            made.push({box, kind: "module", description: "Goes into a Modular"})
        }
    })
    const devices = made.map(({box, kind, description}) =>
        ({type: builtInType(box) ?? typeOf(box), kind, description, parameters: describeParameters(project, box)}))
    project.terminate()
    return devices
}
