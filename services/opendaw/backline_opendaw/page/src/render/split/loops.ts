// Where audio runs in a loop, the engine cuts it at a place that depends on the whole project.
import {Box, PointerField} from "@opendaw/lib-box"
import {AudioUnitBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {Pointers} from "@opendaw/studio-enums"
import {allAUBoxes, inputBoxes, sendBoxes} from "../../helpers"
import {targetOf} from "./boxes"

/** A device, a bus, a pad and a branch all point at their holder with their first pointer. */
const unitOf = (start: Box | undefined): AudioUnitBox | undefined => {
    const passed = new Set<Box>()
    for (let box = start; box !== undefined && !passed.has(box);) {
        if (box instanceof AudioUnitBox) {return box}
        passed.add(box)
        const holder = box.outgoingEdges().find(([{pointerType}]) => pointerType !== Pointers.AudioBusses)
        box = holder && targetOf(holder[0])?.box
    }
    return undefined
}

/** It errs towards yes: a track counts as one place, and so does all that is on no track. */
export const hasLoop = (project: Project): boolean => {
    const master = project.primaryAudioUnitBox
    const feeds = new Map(allAUBoxes(project).map(unit => [unit, new Array<AudioUnitBox>()]))
    const behind = (pointer: PointerField) => unitOf(targetOf(pointer)?.box) ?? master
    for (const [unit, targets] of feeds) {
        const cables: Array<PointerField> = sendBoxes(unit).map(send => send.targetBus)
        targets.push(...cables.map(behind), ...(unit === master ? [] : [behind(unit.output), master]))
    }
    const sidechains = project.boxGraph.boxes().flatMap(box => box.outgoingEdges())
        .map(([pointer]) => pointer).filter(({pointerType}) => pointerType === Pointers.SideChain)
    for (const pointer of sidechains) {
        const source = behind(pointer), listener = unitOf(pointer.box) ?? master
        const fromItsOwnInstrument = source === listener && unitOf(pointer.box) !== undefined
            && inputBoxes(source).some(input => input === targetOf(pointer))
            && source.audioEffects.pointerHub.incoming().some(({box}) => box === pointer.box)
        if (!fromItsOwnInstrument) {feeds.get(source)?.push(listener)}
    }
    for (let before = Infinity; feeds.size < before;) {
        before = feeds.size
        feeds.forEach((targets, unit) => targets.some(target => feeds.has(target)) || feeds.delete(unit))
    }
    return feeds.size > 0
}
