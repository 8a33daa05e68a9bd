import {Box, Field, PointerField, PrimitiveField, Vertex} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {MetaData} from "@opendaw/studio-adapters"
import {Project} from "@opendaw/studio-core"
import {scriptParams} from "../helpers"

/** JSON has no infinity, so a level that is fully down travels as "-inf". */
export type Value = number | boolean | string

/** Values by the path of their field within a box, such as `oscillators.0.volume`. */
export type Values = Record<string, Value>

type Indexed = {index: {setValue(index: number): void}}

export const idOf = (box: Box): string => UUID.toString(box.address.uuid)

/** The two boxes that every project has go by the names `root` and `timeline`. */
export const boxOf = <B extends Box>({boxGraph, rootBox, timelineBox}: Project, id: string): B =>
    id === "root" || id === "timeline"
        ? (id === "root" ? rootBox : timelineBox) as Box as B
        : boxGraph.findBox<B>(UUID.parse(id)).unwrap(`no box has the id ${id}`)

export const typeOf = (box: Box): string => box.name.replace(/(Device)?Box$/, "")

export const renumber = (boxes: ReadonlyArray<Indexed>): void =>
    boxes.forEach((box, index) => box.index.setValue(index))

export const encodeValue = (value: unknown): Value =>
    typeof value === "number" && !Number.isFinite(value) ? "-inf" : value as Value

/**
 * A path may pass through a pointer, as `groove.amount` does. `@gain` is a parameter that a script
 * declares.
 */
export const vertexAt = (box: Box, path: string): Vertex => {
    if (path.startsWith("@")) {
        return scriptParams(box as never).find(({label}) => label.getValue() === path.slice(1))!.value
    }
    return path.split(".").filter(name => name !== "").reduce<Vertex>((reached, name) => {
        const parent = reached instanceof PointerField ? reached.targetVertex.unwrap() : reached
        const field = parent.fields().find((field: Field) => field.fieldName === name)
        if (field === undefined) {throw new Error(`${box.name} has no field ${path}`)}
        return field
    }, box)
}

export const fieldAt = (box: Box, path: string) => vertexAt(box, path) as PrimitiveField

export const pathOf = (vertex: Vertex): string =>
    vertex.isField() ? [pathOf(vertex.parent), vertex.fieldName].filter(name => name !== "").join(".") : ""

export const targetOf = (pointer: PointerField): Box | undefined =>
    pointer.targetVertex.unwrapOrUndefined()?.box

export const setValues = (box: Box, values: Values): void => {
    for (const [path, value] of Object.entries(values)) {
        const field = fieldAt(box, path)
        const isLevel = typeof field.getValue() === "number" && value === "-inf"
        field.setValue(isLevel ? Number.NEGATIVE_INFINITY : value)
    }
}

/** Files, notes and the like cannot exist unused, so the last pointer to leave deletes them. */
export const repoint = (pointer: PointerField, target: Vertex | undefined): void => {
    const previous = pointer.targetVertex.unwrapOrUndefined()
    if (target === undefined) {pointer.defer()} else {pointer.refer(target)}
    if (previous !== undefined && previous !== target && previous.pointerRules.mandatory
        && previous.pointerHub.filter(pointer.pointerType).length === 0) {previous.box.delete()}
}

const ORIGIN = "backline"

/** What we know of a box and the engine has no field for. It travels in the .od file. */
export const tagsOf = (box: Box): Record<string, unknown> =>
    ({...MetaData.read(box as never, ORIGIN) as object | null})

export const tag = (box: Box, tags: Record<string, unknown>): void =>
    MetaData.store(box as never, {...tagsOf(box), ...tags, version: 1} as never, ORIGIN)

/** Records the named sound that a device came with, so that the next sound can replace it. */
export const tagSound = (device: Box, sound: string): void => {
    if (sound !== "") {tag(device, {sound})}
}

export const soundOf = (device: Box): string => {
    const {sound} = tagsOf(device)
    return typeof sound === "string" ? sound : ""
}

/** A number that changes when the text does, for telling whether content was edited. */
export const digest = (text: string): number => {
    let hash = 0x811c9dc5
    for (let at = 0; at < text.length; at++) {hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)}
    return hash
}

/** A box's id, and after a slash the path of a field in it. */
const referenced = (project: Project, reference: string): Vertex => {
    const [id] = reference.split("/", 1)
    return vertexAt(boxOf(project, id), reference.slice(id.length + 1))
}

type NewBox = {type: string, box: string, values: Values, pointers: Record<string, string>}
type Pointing = {box: string, path: string, target: string | null}

export const boxSteps = {
    set: (project: Project, {box, values}: {box: string, values: Values}) =>
        setValues(boxOf(project, box), values),

    tag: (project: Project, {box, tags}: {box: string, tags: Record<string, unknown>}) =>
        tag(boxOf(project, box), tags),

    point: (project: Project, {box, path, target}: Pointing) => repoint(
        vertexAt(boxOf(project, box), path) as PointerField,
        target === null ? undefined : referenced(project, target)),

    create: (project: Project, {type, box: id, values, pointers}: NewBox) =>
        project.boxGraph.createBox(`${type}Box` as never, UUID.parse(id), box => {
            setValues(box, values)
            for (const [path, target] of Object.entries(pointers)) {
                (vertexAt(box, path) as PointerField).refer(referenced(project, target))
            }
        })
}
