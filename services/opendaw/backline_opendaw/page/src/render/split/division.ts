// Divides a pass into tracks, each taken after its effects, and a mix that is fed their audio. The
// mix keeps every fader, send and bus, so the engine adds the same numbers in the same order.
import {Box, Field, PointerField} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {TrackType} from "@opendaw/studio-adapters"
import {
    AudioBusBox, AudioFileBox, AudioRegionBox, AudioUnitBox, MarkerBox, ModulationBox, NeuralAmpModelBox,
    SoundfontFileBox, TrackBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {Pointers} from "@opendaw/studio-enums"
import {allAUBoxes, busBoxes, inputBoxes} from "../../helpers"
import {builtInModules, scriptDevices} from "../scripts"
import {encode, Encoded, gather, Selection, serialize, targetOf} from "./boxes"
import {dropIdlePads, mayBeOn, twinKeyPads} from "./kits"
import {hasLoop} from "./loops"

/** All that one engine needs. `feeds` are the instruments that play cached audio, in its order. */
export type Program = {
    boxes: ArrayBuffer, samples: Array<string>, soundfonts: Array<string>, feeds: Array<string>, scripts: Array<string>
}

export type Division = {tracks: Array<{unit: string, program: Program}>, mix: Program}

/** A track with any other instrument stays in the mix, since the engine may not play it at all. */
const INSTRUMENTS = ["Apparat", "Cubed", "Nano", "Neon", "Playfield", "Soundfont", "Tape", "Vaporisateur"]
    .map(name => `${name}DeviceBox`)

const idOf = (box: Box): string => UUID.toString(box.address.uuid)

const fader = ({volume, panning, mute}: AudioUnitBox): Array<Field> => [volume, panning, mute]

/** An automation lane is reached from the parameter that it moves. */
const holdsAutomation = ({box, pointerType}: PointerField): boolean =>
    pointerType === Pointers.TrackCollection && box instanceof TrackBox && box.type.getValue() === TrackType.Value

/** Audio at its own speed, with no effect, takes less to play than to pass through the cache. */
const isBareAudio = (unit: AudioUnitBox): boolean =>
    inputBoxes(unit)[0].name === "TapeDeviceBox" && unit.audioEffects.pointerHub.isEmpty()
    && unit.tracks.pointerHub.incoming().every(({box}) => (box as TrackBox).regions.pointerHub.incoming()
        .every(({box}) => !(box instanceof AudioRegionBox) || box.playMode.isEmpty()))

const program = (boxes: ReadonlySet<Box>, {omitted}: Pick<Selection, "omitted">, feeds: Array<Encoded> = []): Program => ({
    boxes: serialize([...Array.from(boxes, box => encode(box, omitted(box))), ...feeds]),
    samples: [...boxes].filter(box => box instanceof AudioFileBox).map(idOf).sort(),
    soundfonts: [...boxes].filter(box => box instanceof SoundfontFileBox).map(idOf).sort(),
    scripts: builtInModules(boxes),
    feeds: feeds.map(({uuid}) => UUID.toString(uuid))
})

/** A track that drives one of this track's sidechains comes along, with its fader. */
const trackProgram = (project: Project, unit: AudioUnitBox, soloing: boolean): Program | undefined => {
    const {rootBox, timelineBox} = project
    const selection: Selection = {
        omitted: box => {
            if (box === rootBox) {return [rootBox.projectMeta, rootBox.editingChannel, rootBox.shadertoy]}
            if (!(box instanceof AudioUnitBox)) {return []}
            return [box.index, box.output, box.auxSends, box.solo, ...(box === unit ? fader(unit) : [])]
        },
        ignores: pointer => holdsAutomation(pointer)
            || (pointer.box instanceof MarkerBox && !timelineBox.markerTrack.enabled.getValue())
    }
    const boxes = gather([rootBox, unit], selection)
    const others = [...boxes].filter(box => box instanceof AudioUnitBox).filter(box => box !== unit)
    const hearsTheMix = [...boxes, ...others.flatMap(inputBoxes)].some(box => box instanceof AudioBusBox)
    // What a solo silences depends on all the routing.
    return hearsTheMix || (soloing && others.length > 0) ? undefined : program(boxes, selection)
}

/** It takes out of `fed` each track that has a device from which the mix takes a sidechain. */
const mixProgram = (project: Project, units: Array<AudioUnitBox>, fed: Map<AudioUnitBox, Program>): Program => {
    const selection: Selection = {
        omitted: () => [],
        ignores: pointer => {
            const target = targetOf(pointer)!, unit = target.box as AudioUnitBox
            return fed.has(unit) && ![...fader(unit), unit.solo, unit.auxSends].includes(target as Field)
        }
    }
    const boxes = gather([project.rootBox, ...units, ...busBoxes(project)], selection)
    const needed = [...fed.keys()].filter(({input, midiEffects, audioEffects}) =>
        [input, midiEffects, audioEffects].some(chain => chain.pointerHub.incoming().some(({box}) => boxes.has(box))))
    if (needed.length > 0) {
        needed.forEach(unit => fed.delete(unit))
        return mixProgram(project, units, fed)
    }
    // The worker plays cached audio through the engine's scripted instrument.
    const feeds = [...fed.keys()].map(({input}) => {
        const [host] = input.pointerHub.incoming()
        return encode(host.box, host.box.fields().filter(field => field !== host), "ApparatDeviceBox")
    })
    return program(boxes, selection, feeds)
}

/**
 * Only the stock worker runs users' scripts, which share their globals and may be random, and loads an
 * amp's model.
 */
export const needsStockWorker = (project: Project): boolean =>
    scriptDevices(project).length > 0 || project.boxGraph.boxes().some(box => box instanceof NeuralAmpModelBox)

/**
 * Where the parts might not sound exactly as the whole does, the mix is the whole project.
 * It makes edits, which the caller is to undo.
 */
export const divide = (project: Project, maxTracks: number): Division => {
    project.editing.modify(() => dropIdlePads(project))
    const everything = project.boxGraph.boxes()
    // A modulator belongs to no track.
    if (maxTracks === 0 || everything.some(box => box instanceof ModulationBox) || hasLoop(project)) {
        return {tracks: [], mix: program(new Set(everything), {omitted: () => []})}
    }
    const units = allAUBoxes(project)
    const soloing = units.some(({solo}) => mayBeOn(solo))
    if (!soloing) {project.editing.modify(() => twinKeyPads(project))}
    const fed = new Map<AudioUnitBox, Program>()
    for (const unit of units) {
        const inputs = inputBoxes(unit)
        if (fed.size < maxTracks && inputs.length === 1 && INSTRUMENTS.includes(inputs[0].name) && !isBareAudio(unit)) {
            const made = trackProgram(project, unit, soloing)
            if (made !== undefined) {fed.set(unit, made)}
        }
    }
    const mix = mixProgram(project, units, fed)
    return {tracks: Array.from(fed, ([unit, program]) => ({unit: idOf(unit), program})), mix}
}
