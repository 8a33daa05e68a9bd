import {Box, Field, PrimitiveField, Vertex} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {MetaData} from "@opendaw/studio-adapters"
import {Project} from "@opendaw/studio-core"

/** JSON has no infinity, so a level that is fully down travels as "-inf". */
export type Value = number | boolean | string

/** Values by the path of their field within a box, such as `oscillators.0.volume`. */
export type Values = Record<string, Value>

type Indexed = {index: {setValue(index: number): void}}

export const idOf = (box: Box): string => UUID.toString(box.address.uuid)

export const boxOf = <B extends Box>({boxGraph}: Project, id: string): B =>
    boxGraph.findBox<B>(UUID.parse(id)).unwrap(`no box has the id ${id}`)

export const typeOf = (box: Box): string => box.name.replace(/(Device)?Box$/, "")

export const renumber = (boxes: ReadonlyArray<Indexed>): void =>
    boxes.forEach((box, index) => box.index.setValue(index))

export const encodeValue = (value: unknown): Value =>
    typeof value === "number" && !Number.isFinite(value) ? "-inf" : value as Value

export const fieldAt = (box: Box, path: string): PrimitiveField =>
    path.split(".").reduce<Vertex>((parent, name) => {
        const field = parent.fields().find((field: Field) => field.fieldName === name)
        if (field === undefined) {throw new Error(`${box.name} has no field ${path}`)}
        return field
    }, box) as PrimitiveField

export const setValues = (box: Box, values: Values): void => {
    for (const [path, value] of Object.entries(values)) {
        const field = fieldAt(box, path)
        const isLevel = typeof field.getValue() === "number" && value === "-inf"
        field.setValue(isLevel ? Number.NEGATIVE_INFINITY : value)
    }
}

const ORIGIN = "backline"

/** Records the named sound that a device came with, so that the next sound can replace it. */
export const tagSound = (device: Box, sound: string): void => {
    if (sound !== "") {MetaData.store(device as never, {version: 1, sound}, ORIGIN)}
}

export const soundOf = (device: Box): string => {
    const sound = (MetaData.read(device as never, ORIGIN) as {sound?: unknown} | null)?.sound
    return typeof sound === "string" ? sound : ""
}
