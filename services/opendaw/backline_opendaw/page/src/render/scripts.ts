import {Box} from "@opendaw/lib-box"
import {UUID} from "@opendaw/lib-std"
import {ScriptCompiler} from "@opendaw/studio-adapters"
import {ApparatDeviceBox, SpielwerkDeviceBox, WerkstattDeviceBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {builtInType} from "../built-in"

const scripted = ({boxGraph}: Project) => boxGraph.boxes().filter(box =>
    box instanceof ApparatDeviceBox || box instanceof SpielwerkDeviceBox || box instanceof WerkstattDeviceBox)

/** Those with a user's code. A built-in device keeps to itself, and sounds the same each time. */
export const scriptDevices = (project: Project) => scripted(project).filter(box => builtInType(box) === undefined)

/** For each built-in device among the boxes, the code that makes it known to an engine. */
export const builtInModules = (boxes: Iterable<Box>): Array<string> =>
    [...boxes].filter(box => builtInType(box) !== undefined).map(box => {
        const name = box instanceof ApparatDeviceBox ? "apparat" : "werkstatt"
        const config = {headerTag: name, registryName: `${name}Processors`, functionName: name}
        return ScriptCompiler.wrap(config, UUID.toString(box.address.uuid), 1, (box as ApparatDeviceBox).code.getValue())
    })

/** The engine runs a script's top level even when its device is bypassed. */
export const dropBypassedScripts = (project: Project): void => scriptDevices(project)
    .filter(device => !device.enabled.getValue())
    .forEach(device => device.code.setValue(""))

/** The labels of the devices whose scripts will run, by id. */
export const scriptLabels = (project: Project): Record<string, string> => Object.fromEntries(
    scriptDevices(project)
        .filter(device => device.code.getValue() !== "")
        .map(device => [UUID.toString(device.address.uuid), device.label.getValue()]))
