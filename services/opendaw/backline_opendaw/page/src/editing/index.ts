// The page keeps no history and writes no files. It applies steps, says what they changed, and
// Python stores that. Arguments have been validated by the time they arrive.
import {convertValues, readCurve} from "./automation"
import {describeDevices} from "./catalog"
import {detectTransients} from "./content"
import {encodePreset, inspectPreset} from "./presets"
import {
    applySteps, createProject, exportProject, importProject, loadProject, onProject, outlineOf,
    readNotes, replay
} from "./projects"
import {readScript} from "./scripts"
import {tryScript} from "./script-trial"

export const operations = {
    applySteps, createProject, describeDevices, detectTransients, exportProject, importProject,
    inspectPreset, loadProject, outlineOf, readNotes, replay, tryScript,
    convertValues: onProject(convertValues),
    encodePreset: onProject(encodePreset),
    readCurve: onProject(readCurve),
    readScript: onProject(readScript)
}
