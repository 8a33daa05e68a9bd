import {Box, Field} from "@opendaw/lib-box"
import {
    AnyClipBox, AnyRegionBox, InstrumentBox, TrackType
} from "@opendaw/studio-adapters"
import {
    ApparatDeviceBox, AudioBusBox, AudioUnitBox, AuxSendBox, MarkerBox, MarkerTrack, NoteEventBox,
    NoteEventCollectionBox, PlayfieldDeviceBox, PlayfieldSampleBox, SpielwerkDeviceBox, TrackBox,
    ValueEventBox, ValueEventCollectionBox, WerkstattDeviceBox, WerkstattParameterBox,
    WerkstattSampleBox
} from "@opendaw/studio-boxes"
import {EffectBox} from "@opendaw/studio-core"
import {Refusal} from "./refusal"

type ScriptDeviceBox = ApparatDeviceBox | SpielwerkDeviceBox | WerkstattDeviceBox
type NumberField = {getValue(): number}

const pointingAt = <B extends Box>(field: Field): Array<B> =>
    field.pointerHub.incoming().map(({box}) => box as B)

const byIndex = <B extends Box & {index: NumberField}>(field: Field): Array<B> =>
    pointingAt<B>(field).sort((a, b) => a.index.getValue() - b.index.getValue())

const byPosition = <B extends Box & {position: NumberField}>(field: Field): Array<B> =>
    pointingAt<B>(field).sort((a, b) => a.position.getValue() - b.position.getValue())

// Each lists boxes in the order that the studio shows them. Where a helper takes a project,
// leaving it out means `window.DAW`.

export const allAUBoxes = (project = window.DAW) => byIndex<AudioUnitBox>(project.rootBox.audioUnits)

export const auBox = (index: number, project = window.DAW): AudioUnitBox => {
    const units = allAUBoxes(project)
    if (units[index] === undefined) {
        throw new Refusal("not_found", `There is no audio unit ${index} among ${units.length}.`)
    }
    return units[index]
}

export const effectBoxes = (unit: AudioUnitBox) => byIndex<EffectBox>(unit.audioEffects)

export const midiEffectBoxes = (unit: AudioUnitBox) => byIndex<EffectBox>(unit.midiEffects)

export const trackBoxes = (unit: AudioUnitBox) => byIndex<TrackBox>(unit.tracks)

export const noteTrackBoxes = (unit: AudioUnitBox) =>
    trackBoxes(unit).filter(track => track.type.getValue() === TrackType.Notes)

export const regionBoxes = (track: TrackBox) => byPosition<AnyRegionBox>(track.regions)

export function eventBoxes(collection: NoteEventCollectionBox): Array<NoteEventBox>
export function eventBoxes(collection: ValueEventCollectionBox): Array<ValueEventBox>
export function eventBoxes(collection: NoteEventCollectionBox | ValueEventCollectionBox) {
    return byPosition<NoteEventBox | ValueEventBox>(collection.events)
}

export const inputBoxes = (unit: AudioUnitBox) => pointingAt<InstrumentBox | AudioBusBox>(unit.input)

export const markerBoxes = (track: MarkerTrack) => byPosition<MarkerBox>(track.markers)

export const sendBoxes = (unit: AudioUnitBox) => byIndex<AuxSendBox>(unit.auxSends)

export const busBoxes = (project = window.DAW) =>
    allAUBoxes(project).flatMap(inputBoxes).filter(box => box instanceof AudioBusBox)

export const sampleBoxes = (playfield: PlayfieldDeviceBox) =>
    byIndex<PlayfieldSampleBox>(playfield.samples)

export const clipBoxes = (track: TrackBox) => byIndex<AnyClipBox>(track.clips)

/** Every launcher clip. The engine keeps clips on tracks, so the root has none of its own. */
export const rootClipBoxes = (project = window.DAW) =>
    allAUBoxes(project).flatMap(trackBoxes).flatMap(clipBoxes)

export const scriptParams = (device: ScriptDeviceBox) =>
    byIndex<WerkstattParameterBox>(device.parameters)

export const scriptSamples = (device: ScriptDeviceBox) => byIndex<WerkstattSampleBox>(device.samples)
