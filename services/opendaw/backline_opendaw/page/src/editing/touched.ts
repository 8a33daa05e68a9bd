// Works out which tracks a change concerns, so that an edit or an undo need not describe them all.
import {Box, BoxGraph, DeleteUpdate, NewUpdate, PointerUpdate, PrimitiveUpdate, Update} from "@opendaw/lib-box"
import {
    AudioUnitBox, MetaDataBox, NoteEventCollectionBox, RootBox, TimelineBox, ValueEventCollectionBox
} from "@opendaw/studio-boxes"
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

const noteHolders = (boxes: Set<Box>, touched: Set<string>): void => {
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

const updatedBox = (graph: BoxGraph, update: Update): Array<Box> => {
    const {uuid} = update instanceof NewUpdate || update instanceof DeleteUpdate ? update : update.address
    const box = graph.findBox(uuid).unwrapOrUndefined()
    // Adding or deleting a track renumbers the others, and every outline gives their order anyway.
    const isRenumbered = update instanceof PrimitiveUpdate && box instanceof AudioUnitBox
        && update.address.equals(box.index.address)
    return box === undefined || isRenumbered ? [] : [box]
}

/** Adds the tracks that hold the updated boxes. Call it before and after the updates are played. */
export const noteTouched = (graph: BoxGraph, updates: ReadonlyArray<Update>, touched: Set<string>): void =>
    noteHolders(new Set(updates.flatMap(update => updatedBox(graph, update))), touched)

/** Adds the tracks that share content which has just gained or lost an owner or an event. */
export const noteSharers = (graph: BoxGraph, updates: ReadonlyArray<Update>, touched: Set<string>): void => {
    const collections = updates
        .flatMap(update => update instanceof PointerUpdate ? [update.oldAddress, update.newAddress] : [])
        .map(address => address.flatMap(({uuid}) => graph.findBox(uuid)).unwrapOrUndefined())
        .filter(box => box instanceof NoteEventCollectionBox || box instanceof ValueEventCollectionBox)
    noteHolders(new Set(collections), touched)
}
