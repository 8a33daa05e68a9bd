// Script devices. Their code is stored here, and runs only in a worker: see script-trial.ts.
import {UUID} from "@opendaw/lib-std"
import {ScriptDeclaration} from "@opendaw/studio-adapters"
import {WerkstattDeviceBox, WerkstattParameterBox, WerkstattSampleBox} from "@opendaw/studio-boxes"
import {Project} from "@opendaw/studio-core"
import {scriptParams, scriptSamples} from "../helpers"
import {boxOf, repoint, setValues, typeOf, Values} from "./boxes"

// The engine runs only code that starts with this line. The last number counts its revisions.
const HEADER = /^\/\/ @(?:apparat|spielwerk|werkstatt) \w+ \d+ (\d+)\n/

export const readScript = (project: Project, {device}: {device: string}): string =>
    boxOf<WerkstattDeviceBox>(project, device).code.getValue().replace(HEADER, "")

export const scriptSteps = {
    /** A parameter keeps its value and its automation for as long as its declaration is unchanged. */
    setScript: (project: Project, {device, code: given, values = {}}: {device: string, code: string, values?: Values}) => {
        const box = boxOf<WerkstattDeviceBox>(project, device)
        const [previous, code] = [box.code.getValue(), given.replace(HEADER, "")]
        if (HEADER.test(previous) && previous.replace(HEADER, "") === code) {return}
        const order = ScriptDeclaration.parseDeclarationOrder(code)
        const before = new Map(ScriptDeclaration.parseParams(previous).map(each => [each.label, each]))
        const params = new Map(ScriptDeclaration.parseParams(code).map(each => [each.label, each]))
        const samples = new Set(ScriptDeclaration.parseSamples(code).map(({label}) => label))
        for (const parameter of scriptParams(box)) {
            const label = parameter.label.getValue()
            const [was, is] = [before.get(label), params.get(label)]
            if (was && is && ScriptDeclaration.isEqual(was, is) && params.delete(label)) {
                parameter.index.setValue(order.get(label)!)
            } else {
                parameter.delete()
            }
        }
        for (const slot of scriptSamples(box)) {
            if (samples.delete(slot.label.getValue())) {
                slot.index.setValue(order.get(slot.label.getValue())!)
            } else {
                repoint(slot.file, undefined)
                slot.delete()
            }
        }
        const revision = Number(HEADER.exec(previous)?.[1] ?? 0) + 1
        box.code.setValue(`// @${typeOf(box).toLowerCase()} js 1 ${revision}\n${code}`)
        for (const {label, defaultValue} of params.values()) {
            WerkstattParameterBox.create(project.boxGraph, UUID.generate(), parameter => {
                setValues(parameter, {label, index: order.get(label)!, value: values[`@${label}`] ?? defaultValue, defaultValue})
                parameter.owner.refer(box.parameters)
            })
        }
        for (const label of samples) {
            WerkstattSampleBox.create(project.boxGraph, UUID.generate(), slot => {
                setValues(slot, {label, index: order.get(label)!})
                slot.owner.refer(box.samples)
            })
        }
    }
}
