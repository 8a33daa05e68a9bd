// The render page. It serves one render at a time, from its own copy of the project.
import {Option, UUID} from "@opendaw/lib-std"
import {ExportConfiguration} from "@opendaw/studio-adapters"
import {OfflineEngineRenderer, Project} from "@opendaw/studio-core"
import {missingAssets} from "../assets"
import {publish} from "../dispatch"
import {prepareToBeHeard} from "../editing/as-heard"
import {idOf} from "../editing/boxes"
import {fromBase64} from "../editing/changes"
import {padsOf, separate} from "../editing/pad-outputs"
import {env, installEngine} from "../environment"
import {allAUBoxes, busBoxes} from "../helpers"
import {createSampleManager, postAudio} from "../loaders"
import {Refusal} from "../refusal"
import {watchAmps} from "./amps"
import {playSoundfontsExactly} from "./patches"
import {keepOnly, leaveOut} from "./routing"
import {dropBypassedScripts, scriptLabels} from "./scripts"
import {createSoundfontManager} from "./soundfonts"
import {divide, needsStockWorker} from "./split/division"
import {describeParts, partOperations} from "./split/parts"
import {Point} from "./split/protocol"
import {endRegionsAt, repeatedSeconds, straighten} from "./timeline"

type Pass = {
    rate: number
    only: Array<string>
    exclude: Array<string>
    repeats: boolean
    stop_at_s: number | null
    point: Point
    /** A pair of channels for each: ids of units or pads, or MIX, then CLICK if it is wanted. */
    taps: Array<string>
}

const MIX = "mix"
const CLICK = "click"

const ampsLoaded = watchAmps()

let project: Project
let renderer: OfflineEngineRenderer
let rate: number | undefined
/** For the pads that the present pass names: the ids of the tracks that play them. */
const padTracks = new Map<string, string>()

const load = async (base64: string): Promise<Project> => {
    try {
        // The engine would convert a sample's rate by linear interpolation, which is heard.
        const sampleManager = createSampleManager(() => rate)
        const soundfontManager = createSoundfontManager(() => project)
        return await Project.loadAnyVersion({...env, sampleManager, soundfontManager}, fromBase64(base64))
    } catch (error) {
        const cause = error instanceof Error ? error.message : String(error)
        throw new Refusal("invalid_argument",
            `The project cannot be rendered, because openDAW cannot load it: ${cause.slice(0, 200)}`)
    }
}

const open = async ({od, pulses}: {od: string, pulses: Array<number>}) => {
    project?.terminate()
    project = await load(od)
    const {boxGraph, tempoMap, timelineBox} = project
    boxGraph.beginTransaction()
    const endless = straighten(project)
    dropBypassedScripts(project)
    boxGraph.endTransaction()
    const lastRegionEnd = project.lastRegionAction()
    const end = lastRegionEnd || timelineBox.loopArea.to.getValue()
    await playSoundfontsExactly(project)
    await prepareToBeHeard(project)
    return {
        seconds: pulses.map(position => tempoMap.intervalToSeconds(0, position)),
        end_s: tempoMap.intervalToSeconds(0, end),
        repeated_s: repeatedSeconds(project, end),
        has_regions: lastRegionEnd > 0,
        endless,
        units: allAUBoxes(project).flatMap(unit => [unit, ...padsOf(unit)]).map(idOf),
        tracks: allAUBoxes(project).length - busBoxes(project).length,
        needs_stock_worker: needsStockWorker(project),
        scripts: scriptLabels(project),
        missing: await missingAssets(project)
    }
}

const unitFor = (id: string): string => padTracks.get(id) ?? id

const tappedUnits = ({taps}: Pass): Array<string> => taps.filter(tap => tap !== CLICK)
    .map(tap => tap === MIX ? UUID.toString(project.primaryAudioUnitBox.address.uuid) : unitFor(tap))

const tapping = (pass: Pass): Option<ExportConfiguration> => {
    const {taps, point} = pass
    if (taps.length === 1 && taps[0] === MIX) {return Option.None}
    const stems = Object.fromEntries(tappedUnits(pass).map(unit => [unit, {
        includeAudioEffects: true,
        includeSends: true,
        useInstrumentOutput: point === "dry",
        skipChannelStrip: point === "before_fader",
        fileName: unit
    }]))
    return Option.wrap({stems, metronome: taps.includes(CLICK) ? {stem: {fileName: CLICK}} : undefined})
}

/** Makes the project play what the pass asks for, as one step that can be undone. */
const shape = (pass: Pass): void => {
    const transact = (change: () => void) => project.editing.modify(change, false)
    const named = [...pass.only, ...pass.exclude]
    padTracks.clear()
    for (const pad of allAUBoxes(project).flatMap(padsOf).filter(pad => named.includes(idOf(pad)))) {
        padTracks.set(idOf(pad), idOf(separate(project, pad, false, transact)))
    }
    transact(() => {
        if (pass.only.length > 0) {keepOnly(project, pass.only.map(unitFor))}
        leaveOut(project, pass.exclude.map(unitFor))
        if (!pass.repeats) {project.timelineBox.markerTrack.enabled.setValue(false)}
        if (pass.stop_at_s !== null) {
            endRegionsAt(project, Math.round(project.tempoMap.secondsToPPQN(pass.stop_at_s)))
        }
    })
    project.editing.mark()
}

/** Runs the top level of each script. */
const begin = async (pass: Pass): Promise<void> => {
    rate = pass.rate
    shape(pass)
    // `OfflineEngineRenderer.start` would end at a long rest and ignore the end of a range.
    renderer = await OfflineEngineRenderer.create(project, tapping(pass), pass.rate)
}

const play = async (): Promise<void> => {
    await renderer.waitForLoading()
    await ampsLoaded()
    await renderer.play()
}

/** Posts the next frames as planar float32. */
const step = async ({frames, to}: {frames: number, to: string}): Promise<void> =>
    postAudio(to, await renderer.step(frames) as Array<Float32Array<ArrayBuffer>>)

const finish = (): void => {
    renderer.terminate()
    project.editing.undo()
}

const split = ({max_tracks, ...pass}: Pass & {max_tracks: number}) => {
    const {rate, point} = pass
    shape(pass)
    // Tracks are taken after their effects, which is too late for a dry stem.
    const division = divide(project, point === "dry" ? 0 : max_tracks)
    project.editing.undo()
    return describeParts(project, division, {rate, taps: tappedUnits(pass), point, click: pass.taps.includes(CLICK)})
}

publish({open, begin, play, step, finish, split, ...partOperations}, async () => installEngine())
