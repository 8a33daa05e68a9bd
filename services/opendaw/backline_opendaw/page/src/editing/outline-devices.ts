// A track's devices, with what is nested in them.
import {Box, Field, IndexedBox, PointerField} from "@opendaw/lib-box"
import {
    AudioBusBox, AudioFileBox, AudioUnitBox, ModularBox, ModularDeviceBox, ModuleConnectionBox,
    NeuralAmpModelBox, PlayfieldSampleBox, SoundfontFileBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {builtInType} from "../built-in"
import {scriptSamples} from "../helpers"
import {digest, encodeValue, fieldAt, idOf, pathOf, soundOf, tagsOf, targetOf, typeOf} from "./boxes"
import {describeParameters, isScripted, parameterPaths} from "./parameters"

const named = <F extends Field>(box: Box, name: string) =>
    box.fields().find(({fieldName}) => fieldName === name) as F | undefined

const pointedAt = (box: Box, name: string): Box | undefined => {
    const field = named(box, name)
    return field instanceof PointerField ? targetOf(field) : undefined
}

/** The track that a bus, send or device belongs to. */
export const unitOf = (box: Box | undefined): AudioUnitBox | undefined => {
    if (box === undefined || box instanceof AudioUnitBox) {return box}
    const ways = box instanceof AudioBusBox ? ["output"] : ["host", "composite", "device", "audioUnit"]
    return unitOf(ways.map(name => pointedAt(box, name)).find(parent => parent !== undefined))
}

export const describeSample = (box: Box | undefined) => box instanceof AudioFileBox
    ? {id: idOf(box), name: box.fileName.getValue(), seconds: box.endInSeconds.getValue()} : null

export const describeValues = (project: Project, box: Box) => Object.fromEntries(
    parameterPaths(project, box).map(path => [path, encodeValue(fieldAt(box, path).getValue())]))

const describeSidechain = (box: Box) => {
    const source = pointedAt(box, "sideChain")
    const unit = unitOf(source)
    return unit === undefined ? null : {track: idOf(unit), pre: source !== unit, pad: source instanceof PlayfieldSampleBox ? idOf(source) : ""}
}

const describeSlots = (box: Box) => {
    const slots = isScripted(box) ? scriptSamples(box)
        : ["Nano", "Convolver"].includes(typeOf(box)) ? [box] : []
    return slots.map(slot => ({
        id: idOf(slot),
        name: slot === box ? "file" : fieldAt(slot, "label").getValue(),
        sample: describeSample(pointedAt(slot, "file"))
    }))
}

const describeFile = (box: Box) => {
    const file = pointedAt(box, "model") ?? pointedAt(box, "file")
    const name = file instanceof SoundfontFileBox ? file.fileName : file instanceof NeuralAmpModelBox && file.label
    return name ? {id: idOf(file!), name: name.getValue()} : null
}

const setupOf = (box: Box) => box instanceof ModularDeviceBox ? targetOf(box.modularSetup) as ModularBox : undefined

const describePatch = (setup: ModularBox | undefined) => setup === undefined ? null : {
    id: idOf(setup),
    wires: setup.connections.pointerHub.incoming().map(({box}) => box as ModuleConnectionBox)
        .sort((a, b) => idOf(a).localeCompare(idOf(b)))
        .map(wire => ({
            id: idOf(wire),
            ends: [wire.source, wire.target].map(({targetVertex}) =>
                [idOf(targetVertex.unwrap().box), pathOf(targetVertex.unwrap())])
        }))
}

export const describeDevice = (project: Project, box: Box) => ({
    id: idOf(box),
    type: builtInType(box) ?? typeOf(box),
    label: fieldAt(box, named(box, "attributes") ? "attributes.label" : "label").getValue(),
    enabled: named(box, "enabled") === undefined || fieldAt(box, "enabled").getValue(),
    sound: soundOf(box),
    tags: tagsOf(box),
    values: describeValues(project, box),
    sidechain: describeSidechain(box),
    slots: describeSlots(box),
    file: describeFile(box),
    script: isScripted(box) && builtInType(box) === undefined
        ? {digest: digest(box.code.getValue()), parameters: describeParameters(project, box)} : null,
    patch: describePatch(setupOf(box))
})

const childrenOf = (box: Box): Array<Box> => {
    const modules = setupOf(box)?.modules.pointerHub.incoming().map(({box}) => box)
    const place = (module: Box) => fieldAt(module, "attributes.x").getValue() as number
    return modules?.sort((a, b) => place(a) - place(b) || idOf(a).localeCompare(idOf(b)))
        ?? ["entries", "midiEffects", "audioEffects"].flatMap(name => {
            const list = named(box, name)
            return list === undefined ? [] : IndexedBox.collectIndexedBoxes(list)
        })
}

/** Branches, modules and the effects inside branches and pads, each after its parent. */
export const describeNested = (project: Project, parent: Box): Array<object> => childrenOf(parent).flatMap(box =>
    [{...describeDevice(project, box), parent: idOf(parent)}, ...describeNested(project, box)])
