import {Box, PointerField, Vertex} from "@opendaw/lib-box"
import {ByteArrayInput, Option, UUID} from "@opendaw/lib-std"
import {RootBox, TrackBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {idOf} from "./boxes"

type Options = {
    /** Where the copy's own pointers lead, by field name, if not where the original's do. */
    pointers?: Record<string, Vertex>
    /** What to leave behind. By default that is automation. */
    without?: (box: Box) => boolean
    newId?: (box: Box) => UUID.Bytes
}

/** Copies a box and all that it owns, from this project or from another graph. Files are shared. */
export const copyOf = <B extends Box>(
    {boxGraph, rootBox}: Project, source: B,
    {pointers = {}, without = box => box instanceof TrackBox, newId = () => UUID.generate()}: Options = {}
): B => {
    const owned = source.graph.dependenciesOf(source, {
        alwaysFollowMandatory: true, stopAtResources: true, excludeBox: box => box.ephemeral || without(box)
    }).boxes
    const isHere = (box: Box) => box.resource === "preserved" && boxGraph.findBox(box.address.uuid).nonEmpty()
    const belongsToFileHere = (box: Box) => box.outgoingEdges().some(([pointer, address]) =>
        pointer.mandatory && !address.isBox() && isHere(pointer.targetVertex.unwrap().box))
    const boxes = [source, ...owned].filter(box => !isHere(box) && !belongsToFileHere(box))
    const ids = new Map(boxes.map(box =>
        [idOf(box), box.resource === "preserved" ? box.address.uuid : newId(box)]))
    const copyId = ids.get(idOf(source))!
    PointerField.decodeWith({
        map: (pointer, address) => {
            if (UUID.equals(pointer.box.address.uuid, copyId) && pointer.fieldName in pointers) {
                return Option.wrap(pointers[pointer.fieldName].address)
            }
            return address.flatMap(target => {
                const isRoot = source.graph.findBox(target.uuid).unwrapOrNull() instanceof RootBox
                const uuid = isRoot ? rootBox.address.uuid : ids.get(UUID.toString(target.uuid))
                if (uuid !== undefined) {return Option.wrap(target.moveTo(uuid))}
                return boxGraph.findBox(target.uuid).map(() => target)
            })
        }
    }, () => boxes.forEach(box => boxGraph.createBox(box.name as never, ids.get(idOf(box))!,
        copy => copy.read(new ByteArrayInput(box.toArrayBuffer())))))
    return boxGraph.findBox<B>(copyId).unwrap()
}
