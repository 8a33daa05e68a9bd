import {Box, PrimitiveField, Vertex} from "@opendaw/lib-box"
import {Project} from "@opendaw/studio-core"

const pathsByBoxName = new Map<string, ReadonlyArray<string>>()

/** The fields that the engine itself offers as parameters. The others are internal or obsolete. */
export const parameterPaths = (project: Project, box: Box): ReadonlyArray<string> => {
    const walk = (parent: Vertex, prefix: string): Array<string> => parent.fields().flatMap(field => {
        const path = prefix + field.fieldName
        if (!(field instanceof PrimitiveField)) {return walk(field, `${path}.`)}
        return project.parameterFieldAdapters.opt(field.address).nonEmpty() ? [path] : []
    })
    if (!pathsByBoxName.has(box.name)) {pathsByBoxName.set(box.name, walk(box, ""))}
    return pathsByBoxName.get(box.name)!
}
