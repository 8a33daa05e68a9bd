import {UUID} from "@opendaw/lib-std"
import {ApparatDeviceBox, SpielwerkDeviceBox, WerkstattDeviceBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"

export const scriptDevices = ({boxGraph}: Project) => boxGraph.boxes().filter(box =>
    box instanceof ApparatDeviceBox || box instanceof SpielwerkDeviceBox || box instanceof WerkstattDeviceBox)

/** The engine runs a script's top level even when its device is bypassed. */
export const dropBypassedScripts = (project: Project): void => scriptDevices(project)
    .filter(device => !device.enabled.getValue())
    .forEach(device => device.code.setValue(""))

/** The labels of the devices whose scripts will run, by id. */
export const scriptLabels = (project: Project): Record<string, string> => Object.fromEntries(
    scriptDevices(project)
        .filter(device => device.code.getValue() !== "")
        .map(device => [UUID.toString(device.address.uuid), device.label.getValue()]))
