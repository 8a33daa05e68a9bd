// Automation is stored as a share of a control's travel, from 0 to 1.
import {Interpolation} from "@opendaw/lib-dsp"
import {clampUnit, UUID} from "@opendaw/lib-std"
import {ColorCodes, InterpolationFieldAdapter, TrackType} from "@opendaw/studio-adapters"
import {
    TrackBox, ValueClipBox, ValueEventBox, ValueEventCollectionBox, ValueRegionBox
} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {eventBoxes, regionBoxes} from "../helpers"
import {boxOf, encodeValue, repoint, setValues, targetOf, Value} from "./boxes"
import {mappingsOf} from "./parameters"

/** `bend` is how far the value has gone halfway to the next point. With null it holds until then. */
type Point = [position: number, value: number, bend: number | null]

export const pointsOf = ({events}: ValueRegionBox | ValueClipBox): Array<Point> =>
    eventBoxes(targetOf(events) as ValueEventCollectionBox)
        .sort((a, b) => a.position.getValue() - b.position.getValue() || a.index.getValue() - b.index.getValue())
        .map(({position, value, interpolation}) => {
            const shape = InterpolationFieldAdapter.read(interpolation)
            const bend = shape.type === "curve" ? shape.slope : shape.type === "linear" ? 0.5 : null
            return [position.getValue(), clampUnit(value.getValue() || 0), bend]
        })

export const stretchesOf = (lane: TrackBox) => (regionBoxes(lane) as Array<ValueRegionBox>)
    .filter(region => !region.mute.getValue())
    .map(region => ({
        position: region.position.getValue(),
        duration: region.duration.getValue(),
        loopOffset: region.loopOffset.getValue(),
        loopDuration: region.loopDuration.getValue(),
        points: pointsOf(region)
    }))

/** Of a lane or of a clip. */
export const readCurve = (project: Project, {holder}: {holder: string}) => {
    const box = boxOf<TrackBox | ValueClipBox>(project, holder)
    if (box instanceof TrackBox) {return stretchesOf(box)}
    const duration = box.duration.getValue()
    return [{position: 0, duration, loopOffset: 0, loopDuration: duration, points: pointsOf(box)}]
}

type Conversion = {box: string, path: string, values: Array<Value>, toTravel: boolean}

export const convertValues = (project: Project, {box, path, values, toTravel}: Conversion) => {
    const {valueMapping} = mappingsOf(project, boxOf(project, box), path)
    return values.map(value => toTravel
        ? clampUnit(valueMapping.x(value === "-inf" ? Number.NEGATIVE_INFINITY : value) || 0)
        : encodeValue(valueMapping.y(value as number)))
}

export const collect = ({boxGraph}: Project, points: ReadonlyArray<Point>): ValueEventCollectionBox => {
    const collection = ValueEventCollectionBox.create(boxGraph, UUID.generate())
    points.forEach(([position, value, bend], at) => {
        const event = ValueEventBox.create(boxGraph, UUID.generate(), box => {
            setValues(box, {position, value, index: points[at - 1]?.[0] === position ? 1 : 0})
            box.events.refer(collection.events)
        })
        InterpolationFieldAdapter.write(event.interpolation, bend === null ? Interpolation.None : Interpolation.Curve(bend))
    })
    return collection
}

export const automationSteps = {
    /** A lane gets one region, from the start of the song to its last point. */
    writeCurve: (project: Project, {holder, points}: {holder: string, points: Array<Point>}) => {
        const box = boxOf<TrackBox | ValueClipBox>(project, holder)
        if (box instanceof ValueClipBox) {return repoint(box.events, collect(project, points).owners)}
        regionBoxes(box).forEach(region => region.delete())
        if (points.length === 0) {return}
        const collection = collect(project, points)
        const duration = Math.max(1, points.at(-1)![0])
        ValueRegionBox.create(project.boxGraph, UUID.generate(), region => {
            setValues(region, {duration, loopDuration: duration, hue: ColorCodes.forTrackType(TrackType.Value)})
            region.events.refer(collection.owners)
            region.regions.refer(box.regions)
        })
    }
}
