import {Field, PointerField, PrimitiveField, Vertex} from "@opendaw/lib-box"
import {ByteArrayInput} from "@opendaw/lib-std"
import {ProjectSkeleton} from "@opendaw/studio-adapters"
import {Project} from "@opendaw/studio-core"
import {fromBase64} from "./changes"

const match = (ours: Vertex, theirs: Vertex): void => ours.fields().forEach((field: Field, at) => {
    const wanted = theirs.fields()[at]
    if (field instanceof PrimitiveField) {
        field.setValue((wanted as PrimitiveField).getValue())
    } else if (field instanceof PointerField) {
        field.targetAddress = (wanted as PointerField).targetAddress
    } else {
        match(field, wanted)
    }
})

export const restoreSteps = {
    /** Changes only what differs from an earlier version, so that it is an edit like any other. */
    restore: ({boxGraph}: Project, {od}: {od: string}) => {
        const wanted = ProjectSkeleton.decode(fromBase64(od)).boxGraph
        const present = [...boxGraph.boxes()]
        const outgoing = present.filter(box => wanted.findBox(box.address.uuid).isEmpty())
        const incoming = wanted.boxes().filter(box => boxGraph.findBox(box.address.uuid).isEmpty())
        for (const box of incoming.sort((a, b) => a.creationIndex - b.creationIndex)) {
            boxGraph.createBox(box.name as never, box.address.uuid, made => made.read(new ByteArrayInput(box.toArrayBuffer())))
        }
        present.forEach(box => wanted.findBox(box.address.uuid).ifSome(other => match(box, other)))
        outgoing.sort((a, b) => b.creationIndex - a.creationIndex)
        outgoing.forEach(box => box.outgoingEdges().forEach(([pointer]) => pointer.defer()))
        outgoing.forEach(box => box.unstage())
    }
}
