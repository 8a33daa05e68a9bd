import {UUID} from "@opendaw/lib-std"
import {InstrumentFactories, ScriptCompiler} from "@opendaw/studio-adapters"
import * as boxes from "@opendaw/studio-boxes"
import {EffectFactories, Project} from "@opendaw/studio-core"
import {audioFileBox, missingAssets} from "./assets"
import {env} from "./environment"
import * as helpers from "./helpers"

declare global {
    interface Window {
        /** The project last used. */
        DAW: Project
    }
}

export const setCurrentProject = (project: Project): void => {window.DAW = project}

/** What a script given to the bridge's `evaluate` can use. */
export const exposeGlobals = (): void => {
    setCurrentProject(Project.new(env))
    Object.assign(window, {
        DAW_InstrumentFactories: InstrumentFactories,
        DAW_EffectFactories: EffectFactories,
        DAW_ApparatDeviceBox: boxes.ApparatDeviceBox,
        DAW_WerkstattParameterBox: boxes.WerkstattParameterBox,
        DAW_WerkstattSampleBox: boxes.WerkstattSampleBox,
        DAW_audioContext: env.audioContext,
        DAW_HELPERS: {...helpers},
        DAW_Project: Project,
        DAW_ScriptCompiler: ScriptCompiler,
        DAW_UUID: UUID,
        DAW_assets: {audioFileBox, missingAssets},
        DAW_boxes: boxes,
        DAW_env: env
    })
}
