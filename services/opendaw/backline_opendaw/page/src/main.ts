// The editing page. It lives as long as the browser does and holds the open projects.
import {ProjectBundle, SampleStorage} from "@opendaw/studio-core"
import {publish} from "./dispatch"
import {operations} from "./editing"
import {installEngine, installWorkers} from "./environment"
import {exposeGlobals} from "./globals"
import {serializeInPlace} from "./speedups/serializing"
import {indexSubscriptions} from "./speedups/subscriptions"

publish(operations, async () => {
    indexSubscriptions()
    serializeInPlace()
    installEngine()
    await installWorkers()
    exposeGlobals()
    // The app's own readers, against which a script can check a bundle.
    Object.assign(window, {DAW_ProjectBundle: ProjectBundle, DAW_SampleStorage: SampleStorage})
})
