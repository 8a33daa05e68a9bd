// The part of a project that one engine is given. A track's cache key is a digest of these very
// bytes, so nothing can change its sound without changing its key.
import {Box, Field, PointerField} from "@opendaw/lib-box"
import {ByteArrayOutput, UUID} from "@opendaw/lib-std"
import {Pointers} from "@opendaw/studio-enums"
import {serializeUpdateTasks} from "engine-internals/sync/serialize-update-tasks"

/** Whoever points at a box in these ways only uses it. Any other kind of pointer is followed back. */
const USERS: ReadonlySet<unknown> = new Set([
    Pointers.AudioUnits, Pointers.AudioBusses, Pointers.AudioOutput, Pointers.SideChain,
    Pointers.AudioFile, Pointers.SoundfontFile, Pointers.NeuralAmpModel, Pointers.Groove,
    Pointers.NoteEventCollection, Pointers.ValueEventCollection, Pointers.ModularSetup,
    Pointers.ModulatorCollection, Pointers.MIDIDevice, Pointers.MIDIControl, Pointers.MetaData,
    Pointers.User, Pointers.Selection, Pointers.Editing, Pointers.FileUploadState
])

export type Selection = {
    /** The fields of a box that stay at their defaults. Nothing is reached through them. */
    omitted(box: Box): ReadonlyArray<Field>
    /** Whether the box that holds this pointer is left out, unless something else reaches it. */
    ignores(pointer: PointerField): boolean
}

export const targetOf = (pointer: PointerField) => pointer.targetVertex.unwrapOrUndefined()

/** The seeds, all that they point at, and all that belongs to any of those. */
export const gather = (seeds: ReadonlyArray<Box>, {omitted, ignores}: Selection): Set<Box> => {
    const found = new Set(seeds)
    for (const box of found) {
        const unused: ReadonlyArray<unknown> = omitted(box)
        for (const [pointer] of box.outgoingEdges()) {
            const target = targetOf(pointer)
            if (target !== undefined && !unused.includes(pointer)) {found.add(target.box)}
        }
        for (const pointer of box.incomingEdges()) {
            if (!USERS.has(pointer.pointerType) && !unused.includes(targetOf(pointer)) && !ignores(pointer)) {
                found.add(pointer.box)
            }
        }
    }
    return found
}

const FIELDS_HEADER = 0x464c4453

/** As `Box.write` does, but only some of the fields. */
const encodeFields = (fields: ReadonlyArray<Field>): ArrayBufferLike => {
    const output = ByteArrayOutput.create()
    const current = fields.filter(field => !field.deprecated)
    output.writeInt(FIELDS_HEADER)
    output.writeShort(current.length)
    for (const field of current) {
        const value = ByteArrayOutput.create()
        field.write(value)
        const bytes = new Int8Array(value.toArrayBuffer())
        output.writeShort(field.fieldKey)
        output.writeInt(bytes.length)
        output.writeBytes(bytes)
    }
    return output.toArrayBuffer()
}

export type Encoded = {name: string, uuid: UUID.Bytes, buffer: ArrayBufferLike}

export const encode = (box: Box, omitted: ReadonlyArray<Field>, name = box.name): Encoded => ({
    name,
    uuid: box.address.uuid,
    buffer: omitted.length === 0
        ? box.toArrayBuffer()
        : encodeFields(box.fields().filter(field => !omitted.includes(field)))
})

/** In the order of the stock pass, which decides ties and the order in which tracks are added up. */
export const serialize = (boxes: ReadonlyArray<Encoded>): ArrayBuffer => serializeUpdateTasks(
    boxes.toSorted((a, b) => UUID.Comparator(a.uuid, b.uuid)).map(box => ({type: "new", ...box}) as never)
) as ArrayBuffer
