// A pad costs an engine as much at rest as it does playing, and a kit has dozens. These edits spare
// it those that nobody hears. Make them inside edits that will be undone.
import {Box} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {
    AudioUnitBox, NoteEventCollectionBox, NoteRegionBox, PlayfieldSampleBox, VelocityDeviceBox, ZeitgeistDeviceBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {Pointers} from "@opendaw/studio-enums"
import {setValues, targetOf} from "../../editing/boxes"
import {copyOf} from "../../editing/copying"
import {unitOf} from "../../editing/outline-devices"
import {leftBehind, padsOf} from "../../editing/pad-outputs"
import {allAUBoxes, eventBoxes, midiEffectBoxes, noteTrackBoxes, regionBoxes} from "../../helpers"

export const mayBeOn = (field: PlayfieldSampleBox["solo"]): boolean => field.getValue() || field.pointerHub.nonEmpty()

const listeners = (pad: PlayfieldSampleBox) => pad.pointerHub.filter(Pointers.SideChain)

const pitchesOf = (unit: AudioUnitBox): Set<number> => new Set(noteTrackBoxes(unit).flatMap(regionBoxes)
    .flatMap(region => eventBoxes(targetOf((region as NoteRegionBox).events) as NoteEventCollectionBox))
    .map(({pitch}) => pitch.getValue()))

/** Deletes each pad that no note strikes, and that acts on nothing else. */
export const dropIdlePads = (project: Project): void => {
    for (const unit of allAUBoxes(project).filter(unit => padsOf(unit).length > 0)) {
        if (!midiEffectBoxes(unit).every(box => box instanceof ZeitgeistDeviceBox || box instanceof VelocityDeviceBox)) {continue}
        const struck = pitchesOf(unit)
        // An effect, a lane of automation and a sidechain all point at their pad.
        const isIdle = (pad: PlayfieldSampleBox) =>
            !struck.has(pad.index.getValue()) && !pad.solo.getValue() && pad.incomingEdges().length === 0
        padsOf(unit).filter(isIdle).forEach(pad => pad.delete())
    }
}

/** The engine breaks ties by id, so copies keep the order of their originals. */
const twinId = ({address: {uuid}}: Box): UUID.Bytes => uuid.with(15, uuid[15] ^ 1) as UUID.Bytes

/**
 * Moves the sidechains that other tracks take from a kit's pads to a silent twin of just those pads.
 * A listener then brings that along, not the whole kit, which can be cached.
 */
export const twinKeyPads = (project: Project): void => allAUBoxes(project).forEach(unit => {
    const pads = padsOf(unit), outside = (pad: PlayfieldSampleBox) => listeners(pad).filter(({box}) => unitOf(box) !== unit)
    const keys = pads.filter(pad => outside(pad).length > 0)
    if (keys.length === 0) {return}
    const chokes = keys.some(({exclude}) => mayBeOn(exclude))
    const unheard = pads.filter(pad => !keys.includes(pad) && !mayBeOn(pad.solo) && !(chokes && mayBeOn(pad.exclude)))
    const twin = copyOf(project, unit, {without: leftBehind(unit, unheard, true), newId: twinId})
    setValues(twin, {index: allAUBoxes(project).length, volume: "-inf", panning: 0})
    for (const pad of keys) {
        const copy = project.boxGraph.findBox<PlayfieldSampleBox>(twinId(pad)).unwrap()
        outside(pad).forEach(sidechain => sidechain.refer(copy))
    }
})
