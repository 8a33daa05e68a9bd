// The editing page. It lives as long as the browser does and holds the open projects.
import {publish} from "./dispatch"
import {operations} from "./editing"
import {installEngine, installWorkers} from "./environment"
import {exposeGlobals} from "./globals"

publish(operations, async () => {
    installEngine()
    await installWorkers()
    exposeGlobals()
})
