// A kit has one output. For a render, a pad that needs its own moves to a twin of the kit's track,
// which plays the same notes.
import {Box} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {
    AudioBusBox, AudioUnitBox, AuxSendBox, NoteEventBox, NoteEventCollectionBox, PlayfieldDeviceBox,
    PlayfieldSampleBox, TrackBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {allAUBoxes, effectBoxes, inputBoxes, sampleBoxes, trackBoxes} from "../helpers"
import {renumber, setValues, tagsOf, targetOf} from "./boxes"
import {copyOf} from "./copying"
import {unitOf} from "./outline-devices"

export type Transact = (change: () => void) => unknown

/** The track that each twin was made from. */
export const originals = new WeakMap<AudioUnitBox, AudioUnitBox>()

export const padsOf = (unit: AudioUnitBox): Array<PlayfieldSampleBox> =>
    inputBoxes(unit).filter(box => box instanceof PlayfieldDeviceBox).flatMap(sampleBoxes)

const holds = (pad: Box, box: Box | undefined): boolean => box === pad
    || (box !== undefined && !(box instanceof AudioUnitBox) && holds(pad, box.outgoingEdges().map(([first]) => targetOf(first))[0]))

const movesOnly = (lane: TrackBox, boxes: Array<Box>): boolean => boxes.some(box => holds(box, targetOf(lane.target)))

/** What a twin does not copy: the notes, which it shares, these pads, and with `bare` all that follows the kit. */
export const leftBehind = (unit: AudioUnitBox, pads: Array<Box>, bare: boolean) => (box: Box): boolean => {
    const effects: Array<Box> = effectBoxes(unit)
    const isFader = (lane: TrackBox) => [unit.volume, unit.panning].includes(lane.target.targetVertex.unwrap() as never)
    return box instanceof NoteEventCollectionBox || box instanceof NoteEventBox
        || pads.includes(box) || (box instanceof TrackBox && movesOnly(box, pads))
        || (bare && (box instanceof AuxSendBox || effects.includes(box)
            || (box instanceof TrackBox && (isFader(box) || movesOnly(box, effects) || targetOf(box.target) instanceof AuxSendBox))))
}

/** With `bare`, the twin has none of the kit's effects and sends, and its fader is at 0 dB. */
export const separate = (project: Project, pad: PlayfieldSampleBox, bare: boolean, transact: Transact): AudioUnitBox => {
    const unit = unitOf(pad)!, pads = padsOf(unit), without = leftBehind(unit, pads, bare)
    let twin!: AudioUnitBox
    transact(() => {
        const index = allAUBoxes(project).length
        twin = copyOf(project, unit, {without})
        setValues(twin, bare ? {index, volume: 0, panning: 0} : {index})
    })
    transact(() => {
        const [kit] = inputBoxes(twin) as Array<PlayfieldDeviceBox>
        // Silent copies keep hi-hats choking each other across the two kits.
        const shadow = (of: PlayfieldSampleBox, device: PlayfieldDeviceBox) =>
            setValues(copyOf(project, of, {pointers: {device: device.samples}}), {volume: "-inf"})
        if (pad.exclude.getValue()) {
            pads.filter(other => other !== pad && other.exclude.getValue()).forEach(other => shadow(other, kit))
            shadow(pad, targetOf(pad.device) as PlayfieldDeviceBox)
        }
        trackBoxes(unit).filter(lane => movesOnly(lane, [pad])).forEach(lane => lane.tracks.refer(twin.tracks))
        pad.device.refer(kit.samples)
    })
    transact(() => [unit, twin].forEach(each => renumber(trackBoxes(each))))
    originals.set(twin, originals.get(unit) ?? unit)
    return twin
}

/** A kit's `outputs` tag has the ids of buses' tracks, by note. */
export const routePads = (project: Project, unit: AudioUnitBox, transact: Transact): void => {
    for (const pad of padsOf(unit)) {
        const output = (tagsOf(targetOf(pad.device)!).outputs as Record<number, unknown> | null)?.[pad.index.getValue()]
        const [bus] = allAUBoxes(project).filter(each => UUID.toString(each.address.uuid) === output).flatMap(inputBoxes)
        if (bus instanceof AudioBusBox) {
            const twin = separate(project, pad, true, transact)
            transact(() => twin.output.refer(bus.input))
        }
    }
}
