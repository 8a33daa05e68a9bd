// The engine ignores a soundfont's tuning and its global zones, and copies the samples of every
// preset. So it is given only the presets in use, with both worked into their zones.
import {UUID} from "@opendaw/lib-std"
import {SoundfontLoader, SoundfontLoaderManager} from "@opendaw/studio-adapters"
import {SoundfontDeviceBox} from "@opendaw/studio-boxes"
import {ExternalLib, Project} from "@opendaw/studio-core"
import {fetchAsset, OnDemandLoader, soundfontUrl} from "../loaders"

type Generators = Record<number, {value?: number} | undefined>
type Zone = {generators: Generators}
type Zoned<Z> = {globalZone?: Zone, zones: Array<Zone & Z>}
type Sample = {data: Int16Array, header: {sampleRate: number, pitchCorrection: number}}
type Preset = Zoned<{instrument: Zoned<{sample: Sample}>}>

const COARSE_TUNE = 51
const FINE_TUNE = 52

const cents = (generators: Generators): number =>
    100 * (generators[COARSE_TUNE]?.value ?? 0) + (generators[FINE_TUNE]?.value ?? 0)

const zonesOf = <Z>({globalZone, zones}: Zoned<Z>) =>
    zones.map(zone => ({...zone, generators: {...globalZone?.generators, ...zone.generators}}))

const playable = (presets: Array<Preset>, used: ReadonlySet<number>) => {
    const tunings = new Map<Sample, Map<number, Sample>>()
    const tuned = (sample: Sample, offset: number): Sample => {
        const known = tunings.get(sample) ?? new Map<number, Sample>()
        const {data, header} = sample
        const sampleRate = header.sampleRate * 2 ** ((offset + header.pitchCorrection) / 1200)
        if (!known.has(offset)) {known.set(offset, {data, header: {...header, sampleRate}})}
        tunings.set(sample, known)
        return known.get(offset)!
    }
    const resolve = (preset: Preset) => zonesOf(preset).map(({generators, instrument}) => ({
        generators,
        instrument: {
            zones: zonesOf(instrument).map(zone => ({
                generators: zone.generators,
                sample: tuned(zone.sample, cents(generators) + cents(zone.generators))
            }))
        }
    }))
    // The engine falls back on the first preset.
    const isUsed = (index: number) => index === 0 || used.has(index)
    return {samples: [], presets: presets.map((preset, index) => ({zones: isUsed(index) ? resolve(preset) : []}))}
}

export const loadSoundfont = async (uuid: UUID.Bytes, {boxGraph}: Project) => {
    const file = await (await fetchAsset(soundfontUrl(uuid))).arrayBuffer()
    const {status, value: SoundFont2, error} = await ExternalLib.SoundFont2()
    if (status === "rejected") {throw error}
    const devices = boxGraph.boxes().filter(box => box instanceof SoundfontDeviceBox)
    const used = new Set(devices.map(device => device.presetIndex.getValue()))
    return playable(new SoundFont2(new Uint8Array(file)).presets as Array<Preset>, used)
}

export const createSoundfontManager = (project: () => Project): SoundfontLoaderManager => ({
    getOrCreate: uuid => new OnDemandLoader(uuid, () => loadSoundfont(uuid, project())) as unknown as SoundfontLoader,
    invalidate: () => {},
    remove: () => {}
})
