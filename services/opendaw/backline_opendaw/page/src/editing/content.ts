// Regions and launcher clips, which hold the same kinds of content.
import {Box, PointerField} from "@opendaw/lib-box"
import {TimeBase, TransientDetector} from "@opendaw/lib-dsp"
import {UUID} from "@opendaw/lib-std"
import {ColorCodes} from "@opendaw/studio-adapters"
import {
    AudioFileBox, AudioPitchStretchBox, AudioRegionBox, AudioSignalsmithBox, AudioTimeStretchBox,
    NoteEventCollectionBox, TrackBox, TransientMarkerBox, ValueEventCollectionBox, WarpMarkerBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {audioFileBox, Sample} from "../assets"
import {fetchSample} from "../loaders"
import {boxOf, fieldAt, repoint, setValues, targetOf, Values, vertexAt} from "./boxes"
import {copyOf} from "./copying"

type Warp = Array<[position: number, seconds: number]>
type Stretch = {mode: "smooth" | "beats" | "repitch", semitones: number, warp: Warp}

type NewContent = {
    /** Such as NoteRegion or AudioClip. */
    type: string
    box: string
    lane: string
    values: Values
    /** The region or clip whose content it takes: a copy, or with `linked` the very same. */
    source?: string
    linked?: boolean
    sample?: Sample
}

const INHERITED = [
    "mute", "hue", "gain", "waveformOffset", "timeBase", "duration", "loopOffset", "loopDuration"
]
const FADES = ["fading.in", "fading.out", "fading.inSlope", "fading.outSlope"]

const has = (box: Box, name: string) => box.fields().some(({fieldName}) => fieldName === name)

const pointer = (box: Box, name: string) => vertexAt(box, name) as PointerField

export const describeStretch = ({playMode}: {playMode: PointerField}): Stretch | null => {
    const box = targetOf(playMode) as AudioPitchStretchBox | undefined
    if (box === undefined) {return null}
    const warp = box.warpMarkers.pointerHub.incoming().map(({box}) => box as WarpMarkerBox)
        .map(({position, seconds}): Warp[number] => [position.getValue(), seconds.getValue()])
        .sort(([a], [b]) => a - b)
    if (box instanceof AudioSignalsmithBox) {return {mode: "smooth", semitones: box.transpose.getValue(), warp}}
    if (box instanceof AudioTimeStretchBox) {
        return {mode: "beats", semitones: 12 * Math.log2(box.playbackRate.getValue()), warp}
    }
    return {mode: "repitch", semitones: 0, warp}
}

const createPlayMode = ({boxGraph}: Project, {mode, semitones, warp}: Stretch): Box => {
    const id = UUID.generate()
    const playMode = {
        smooth: () => AudioSignalsmithBox.create(boxGraph, id, box => box.transpose.setValue(semitones)),
        beats: () => AudioTimeStretchBox.create(boxGraph, id, box => box.playbackRate.setValue(2 ** (semitones / 12))),
        repitch: () => AudioPitchStretchBox.create(boxGraph, id)
    }[mode]()
    warp.forEach(([position, seconds]) => WarpMarkerBox.create(boxGraph, UUID.generate(), box => {
        setValues(box, {position, seconds})
        box.owner.refer(playMode.warpMarkers)
    }))
    return playMode
}

export const contentSteps = {
    addContent: (project: Project, content: NewContent) => {
        const lane = boxOf<TrackBox>(project, content.lane)
        const source = content.source === undefined ? undefined : boxOf<AudioRegionBox>(project, content.source)
        const shared = source && targetOf(source.events) as ValueEventCollectionBox
        const Collection = content.type.startsWith("Note") ? NoteEventCollectionBox : ValueEventCollectionBox
        const events = shared === undefined ? Collection.create(project.boxGraph, UUID.generate())
            : content.linked ? shared : copyOf(project, shared)
        const file = content.sample ? audioFileBox(project, content.sample) : source?.file && targetOf(source.file)
        const stretch = source?.playMode && describeStretch(source)
        const playMode = stretch && createPlayMode(project, stretch)
        project.boxGraph.createBox(`${content.type}Box` as never, UUID.parse(content.box), box => {
            const both = (name: string) => source !== undefined && has(source, name) && has(box, name)
            setValues(box, {hue: ColorCodes.forTrackType(lane.type.getValue())})
            for (const path of [...INHERITED.filter(both), ...both("fading") ? FADES : []]) {
                fieldAt(box, path).setValue(fieldAt(source!, path).getValue())
            }
            setValues(box, content.values)
            const list = has(box, "clips") ? "clips" : "regions"
            pointer(box, list).refer(lane[list])
            pointer(box, "events").refer(events.owners)
            if (file) {pointer(box, "file").refer(file)}
            if (playMode) {pointer(box, "playMode").refer(playMode)}
        })
    },

    /** Gives linked content a copy of its own. */
    unlink: (project: Project, {box}: {box: string}) => {
        const {events} = boxOf<AudioRegionBox>(project, box)
        const shared = targetOf(events) as ValueEventCollectionBox
        if (shared.owners.pointerHub.size() > 1) {events.refer(copyOf(project, shared).owners)}
    },

    /** Durations change their unit with the stretch, so `values` must give them afresh. */
    setStretch: (project: Project, {box: id, stretch, values}: {box: string, stretch: Stretch | null, values: Values}) => {
        const box = boxOf<AudioRegionBox>(project, id)
        repoint(box.playMode, stretch === null ? undefined : createPlayMode(project, stretch))
        setValues(box, {timeBase: stretch === null ? TimeBase.Seconds : TimeBase.Musical, ...values})
    },

    setTransients: (project: Project, {sample, seconds}: {sample: string, seconds: Array<number>}) => {
        const {transientMarkers} = boxOf<AudioFileBox>(project, sample)
        if (transientMarkers.pointerHub.nonEmpty()) {return}
        seconds.forEach(position => TransientMarkerBox.create(project.boxGraph, UUID.generate(), box => {
            box.position.setValue(position)
            box.owner.refer(transientMarkers)
        }))
    }
}

export const detectTransients = async ({sample}: {sample: string}): Promise<Array<number>> => {
    const audio = await fetchSample(UUID.parse(sample))
    return TransientDetector.detect(audio)
}
