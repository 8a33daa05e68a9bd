// Works out which tracks a stored change concerns, so that an undo need not describe them all.
import {Box, BoxGraph, DeleteUpdate, NewUpdate, PointerUpdate, Update} from "@opendaw/lib-box"
import {AudioUnitBox, MetaDataBox, RootBox, TimelineBox} from "@opendaw/studio-boxes"
import {idOf, targetOf} from "./boxes"

/** What holds a box: whatever it cannot exist without, or else whatever uses it. */
const holdersOf = (box: Box): Array<Box> => {
    const needed = box.outgoingEdges().map(([pointer]) => pointer)
        .filter(pointer => pointer.mandatory && !["targetBus", "file"].includes(pointer.fieldName))
        .filter(pointer => box instanceof MetaDataBox || !(targetOf(pointer) instanceof RootBox))
    // A region leads to its notes as well, and so to the regions that share them.
    return needed.length > 0 ? needed.flatMap(pointer => targetOf(pointer) ?? [])
        : box.incomingEdges().map(pointer => pointer.box)
}

/** Adds the tracks that hold the updated boxes. Call it before and after the updates are played. */
export const noteTouched = (graph: BoxGraph, updates: ReadonlyArray<Update>, touched: Set<string>): void => {
    const boxes = new Set(updates.flatMap(update => graph
        .findBox(update instanceof NewUpdate || update instanceof DeleteUpdate ? update.uuid : (update as PointerUpdate).address.uuid)
        .mapOr(box => [box], [])))
    for (const box of boxes) {
        if (box instanceof AudioUnitBox) {
            touched.add(idOf(box))
        } else if (box instanceof TimelineBox || box instanceof RootBox) {
            touched.add("timeline")
        } else {
            holdersOf(box).forEach(holder => boxes.add(holder))
        }
    }
}
