// The page keeps no history and writes no files. It applies steps, says what they changed, and
// Python stores that. Arguments have been validated by the time they arrive.
import {describeDevices} from "./catalog"
import {applySteps, createProject, exportProject, importProject, loadProject, readNotes, replay}
    from "./projects"

export const operations = {
    applySteps, createProject, describeDevices, exportProject, importProject, loadProject,
    readNotes, replay
}
