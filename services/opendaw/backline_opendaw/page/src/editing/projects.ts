// The projects in memory. Any of them may be dropped: Python then loads it from disk again.
import {NewUpdate} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {ProjectSkeleton, UnionBoxTypes} from "@opendaw/studio-adapters"
import {AudioUnitBox, NoteRegionBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {env, migrate} from "../environment"
import {setCurrentProject} from "../globals"
import {Refusal, whyUnreadable} from "../refusal"
import {automationSteps} from "./automation"
import {boxOf, boxSteps} from "./boxes"
import {encodeChange, fromBase64, play, Playback, record, toBase64} from "./changes"
import {contentSteps} from "./content"
import {deviceSteps} from "./devices"
import {noteSteps, playedNotes, writeOutRepeats} from "./notes"
import {outline} from "./outline"
import {presetSteps} from "./presets"
import {restoreSteps} from "./restoring"
import {scriptSteps} from "./scripts"
import {timelineSteps} from "./timeline"
import {noteSharers, noteTouched} from "./touched"
import {trackSteps} from "./tracks"

const MAX_IN_MEMORY = 8

const steps = {
    ...automationSteps, ...boxSteps, ...contentSteps, ...deviceSteps, ...noteSteps, ...presetSteps,
    ...restoreSteps, ...scriptSteps, ...timelineSteps, ...trackSteps
}

type Step = {step: keyof typeof steps}
type Keyed = {key: string}

/** Least recently used first. */
const projects = new Map<string, Project>()

const drop = (key: string): void => {
    const project = projects.get(key)
    projects.delete(key)
    project?.terminate()
}

const keep = (key: string, project: Project): void => {
    projects.delete(key)
    projects.set(key, project)
    setCurrentProject(project)
    if (projects.size > MAX_IN_MEMORY) {drop(projects.keys().next().value!)}
}

/** An operation on a project. It answers null when that project is not in memory. */
export const onProject = <A, R>(operation: (project: Project, argument: A) => R) =>
    (argument: A & Keyed): R | null => {
        const project = projects.get(argument.key)
        if (project === undefined) {return null}
        keep(argument.key, project)
        return operation(project, argument)
    }

/** Without the stock four-bar loop and master limiter, so that a render is what was written. */
export const emptyProject = (): Project => {
    const skeleton = ProjectSkeleton.empty({createOutputMaximizer: false, createDefaultUser: true})
    const {loopArea} = skeleton.mandatoryBoxes.timelineBox
    record(skeleton.boxGraph, () => loopArea.enabled.setValue(false))
    return Project.fromSkeleton(env, skeleton)
}

const serializeAndClose = (project: Project): string => {
    const od = toBase64(project.toArrayBuffer())
    project.terminate()
    return od
}

export const createProject = (): string => serializeAndClose(emptyProject())

/** Brings a file of any age up to date. The engine deletes regions that it finds invalid. */
export const importProject = async ({od}: {od: string}) => {
    try {
        const skeleton = ProjectSkeleton.decode(fromBase64(od))
        const countRegions = () => skeleton.boxGraph.boxes().filter(UnionBoxTypes.isRegionBox).length
        const regions = countRegions()
        await migrate(skeleton)
        const project = Project.fromSkeleton(env, skeleton)
        writeOutRepeats(project)
        return {droppedRegions: regions - countRegions(), od: serializeAndClose(project)}
    } catch (error) {
        throw new Refusal("invalid_argument", `openDAW cannot open the file: ${whyUnreadable(error)}`)
    }
}

export const loadProject = ({key, od, journal}: Keyed & {od: string, journal: Array<Playback>}) => {
    drop(key)
    const skeleton = ProjectSkeleton.decode(fromBase64(od))
    journal.forEach(playback => play(skeleton.boxGraph, playback))
    const project = Project.fromSkeleton(env, skeleton)
    keep(key, project)
    return outline(project)
}

/** Describes a stored version without keeping it. */
export const outlineOf = ({od}: {od: string}) => {
    const project = Project.fromSkeleton(env, ProjectSkeleton.decode(fromBase64(od)))
    const described = outline(project)
    project.terminate()
    return described
}

export const exportProject = onProject(project => toBase64(project.toArrayBuffer()))

/** Describes again only what is named in `touched`, new tracks, and those that share what changed. */
export const applySteps = onProject((project, argument: {steps: Array<Step>, touched: Array<string>}) => {
    const changes = argument.steps
        .map(step => record(project.boxGraph, () => steps[step.step](project, step as never)))
        .filter(updates => updates.length > 0)
    const made = changes.flat().flatMap(update =>
        update instanceof NewUpdate && update.name === AudioUnitBox.ClassName
            ? [UUID.toString(update.uuid)] : [])
    const touched = new Set([...argument.touched, ...made])
    noteSharers(project.boxGraph, changes.flat(), touched)
    return {
        changes: changes.map(encodeChange),
        outline: outline(project, touched.has("all") ? undefined : touched)
    }
})

export const replay = onProject((project, {journal}: {journal: Array<Playback>}) => {
    const {boxGraph} = project
    const touched = new Set<string>()
    journal.forEach(playback => play(boxGraph, playback, updates => noteTouched(boxGraph, updates, touched)))
    return outline(project, touched)
})

export const readNotes = onProject((project, {regions}: {regions: Array<string>}) =>
    regions.map(id => playedNotes(boxOf<NoteRegionBox>(project, id))))
