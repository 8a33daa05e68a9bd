import {find} from "../shared/dom.js"
import {keepSignedIn} from "../shared/sign_in.js"
import {showJobs} from "./jobs.js"
import {followLibrary, forgetLibrary} from "./library.js"
import {closePlayer} from "./listening.js"
import {main, rack, remark} from "./page.js"
import {refreshGrants, showBackends, showCalls, showSummary} from "./rack_state.js"
import {cancelUploads} from "./uploads.js"

const STATUS_EVERY_MS = 1500

const refresh = async () => {
    const status = await rack.ask("api/status")
    main.classList.toggle("read-only", status.read_only)
    find("#read-only", HTMLElement).hidden = !status.read_only
    // A rack that asks for no token has nothing to sign out of.
    find("#sign-out", HTMLElement).hidden = !rack.token
    showBackends(status.backends)
    showJobs(status.jobs)
    showCalls(status.calls)
    await Promise.all([followLibrary(status.library_revision), status.read_only || refreshGrants()])
}

/** @param {boolean} reached */
const onReach = reached => {
    main.classList.toggle("stale", !reached)
    find("#outage", HTMLElement).hidden = reached
    if (!reached) {showSummary("No answer", "bad")}
}

const onSignOut = () => {
    closePlayer()
    cancelUploads()
    forgetLibrary()
    remark("")
    main.querySelectorAll("#columns ul, #summary, #count").forEach(part => part.replaceChildren())
}

/** On a phone, one tab is shown at a time, and each keeps its place. @type {Record<string, number>} */
const scrolledTo = {}
const tabs = [...main.querySelectorAll("nav button")].filter(tab => tab instanceof HTMLElement)
for (const tab of tabs) {
    tab.addEventListener("click", () => {
        scrolledTo[main.dataset.tab ?? ""] = scrollY
        main.dataset.tab = tab.dataset.tab
        tabs.forEach(each => {each.ariaPressed = String(each === tab)})
        scrollTo({top: scrolledTo[tab.dataset.tab ?? ""] ?? 0})
    })
}

keepSignedIn(rack, {everyMs: STATUS_EVERY_MS, refresh, onReach, onSignOut})
