// A Soundfont device with the tag `exact` is played by the Sampled instrument, which follows the
// specification. One without it is in a song that was mixed to the engine's own player.
import {UUID} from "@opendaw/lib-std"
import {InstrumentFactories} from "@opendaw/studio-adapters"
import {ApparatDeviceBox, SoundfontDeviceBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {audioFileBox, Sample} from "../assets"
import {tagsOf, targetOf} from "../editing/boxes"
import {record} from "../editing/changes"
import {replaceInstrument, setUp} from "../editing/devices"
import {allAUBoxes, inputBoxes, scriptSamples} from "../helpers"
import {fetchAsset, isAbsent, soundfontUrl} from "../loaders"
import {withStableIds} from "../stable-ids"

const PURPOSE = 255

export const playSoundfontsExactly = async (project: Project): Promise<void> => {
    const {boxGraph} = project, {create, defaultIcon} = InstrumentFactories.Apparat
    for (const unit of allAUBoxes(project)) {
        const [device] = inputBoxes(unit)
        const file = device instanceof SoundfontDeviceBox && tagsOf(device).exact === true && targetOf(device.file)
        if (!file || !device.enabled.getValue()) {continue}
        // A file that is missing stays with its device, and is reported as any other.
        const patch: Sample | undefined = await fetchAsset(
            `${soundfontUrl(file.address.uuid as UUID.Bytes)}/${device.presetIndex.getValue()}`
        ).then(response => response.json(), error => isAbsent(error) ? undefined : Promise.reject(error))
        if (patch === undefined) {continue}
        const name = device.label.getValue()
        let player!: ApparatDeviceBox
        record(boxGraph, () => withStableIds(unit, PURPOSE, () => {
            replaceInstrument(unit, () => player = create(boxGraph, unit.input, name, defaultIcon))
            setUp(project, player, {type: "Sampled", name, values: {}, sound: ""})
        }))
        record(boxGraph, () => scriptSamples(player)[0].file.refer(audioFileBox(project, patch)))
    }
}
