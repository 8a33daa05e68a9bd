// The render page. It serves one render at a time, from its own copy of the project.
import {Option, UUID} from "@opendaw/lib-std"
import {ExportConfiguration, ProjectSkeleton} from "@opendaw/studio-adapters"
import {OfflineEngineRenderer, Project} from "@opendaw/studio-core"
import {missingAssets} from "../assets"
import {publish} from "../dispatch"
import {prepareToBeHeard} from "../editing/as-heard"
import {idOf} from "../editing/boxes"
import {fromBase64} from "../editing/changes"
import {padsOf, separate} from "../editing/pad-outputs"
import {env, installEngine, migrate} from "../environment"
import {allAUBoxes, busBoxes} from "../helpers"
import {createSampleManager, fetchSample, postAudio} from "../loaders"
import {Refusal, whyUnreadable} from "../refusal"
import {serializeInPlace} from "../speedups/serializing"
import {indexSubscriptions} from "../speedups/subscriptions"
import {watchAmps} from "./amps"
import {strikeHeldNotes} from "./draft"
import {playSoundfontsExactly} from "./patches"
import {keepOnly, leaveOut} from "./routing"
import {requireRoomForSamples, storedSamples} from "./samples"
import {dropBypassedScripts, scriptLabels} from "./scripts"
import {createSoundfontManager} from "./soundfonts"
import {divide, needsStockWorker} from "./split/division"
import {describeParts, partOperations} from "./split/parts"
import {Point} from "./split/protocol"
import {draftStartFor, startFor, Stored, Streams} from "./split/streams"
import {endRegionsAt, repeatedSeconds, straighten} from "./timeline"

type Pass = {
    rate: number
    only: Array<string>
    exclude: Array<string>
    repeats: boolean
    stop_at_s: number | null
    point: Point
    draft_from_s: number | null
    /** A pair of channels for each: ids of units or pads, or MIX, then CLICK if it is wanted. */
    taps: Array<string>
}

const MIX = "mix"
const CLICK = "click"

indexSubscriptions()
serializeInPlace()
const ampsLoaded = watchAmps()

let project: Project
let stored: Stored
let renderer: OfflineEngineRenderer
/** Set only during the stock pass, which alone takes samples through the project. */
let rate: number | undefined
/** For the pads that the present pass names: the ids of the tracks that play them. */
const padTracks = new Map<string, string>()

const load = async (base64: string): Promise<Project> => {
    try {
        // The engine would convert a sample's rate by linear interpolation, which is heard.
        const sampleManager = createSampleManager(uuid => rate === undefined ? undefined : fetchSample(uuid, rate))
        const soundfontManager = createSoundfontManager(() => project)
        const skeleton = ProjectSkeleton.decode(fromBase64(base64))
        await migrate(skeleton)
        return Project.fromSkeleton({...env, sampleManager, soundfontManager}, skeleton)
    } catch (error) {
        throw new Refusal("invalid_argument",
            `The project cannot be rendered, because openDAW cannot load it: ${whyUnreadable(error)}`)
    }
}

const open = async ({od, pulses}: {od: string, pulses: Array<number>}) => {
    rate = undefined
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
    stored = await storedSamples(project)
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
    requireRoomForSamples(project, stored, pass.rate)
    shape(pass)
    rate = pass.rate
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
    rate = undefined
    renderer.terminate()
    project.editing.undo()
}

const passStart = ({frame, rate, draft_from_s}: Pass & {frame: number}): number =>
    (draft_from_s === null ? startFor : draftStartFor)(project, stored, frame, rate)

/** `start` is the frame of the song at which its engines begin. */
const split = ({max_tracks, start, ...pass}: Pass & {max_tracks: number, start: number}) => {
    const {rate, point} = pass
    shape(pass)
    if (pass.draft_from_s !== null && start > 0) {
        project.editing.modify(() => strikeHeldNotes(project, project.tempoMap.secondsToPPQN(start / rate)))
    }
    const streams = project.editing.modify(() => new Streams(project, stored, rate, start)).unwrap()
    // Tracks are taken after their effects, which is too late for a dry stem.
    const division = divide(project, point === "dry" ? 0 : max_tracks)
    while (project.editing.canUndo()) {project.editing.undo()}
    return describeParts(project, division, {streams, rate, taps: tappedUnits(pass), point, click: pass.taps.includes(CLICK)})
}

publish({open, begin, play, step, finish, passStart, split, ...partOperations}, async () => installEngine())
