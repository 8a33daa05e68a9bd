import {element, find} from "./dom.js"
import {Refused, SignedOut, Unreachable} from "./errors.js"

/**
 * @typedef {object} Page
 * @property {number} everyMs the pause between two refreshes
 * @property {() => Promise<void>} refresh asks the rack, and shows its answer
 * @property {(reached: boolean) => void} [onReach] after each try
 * @property {() => void} [onSignOut] must take the rack's data off the screen
 */

const signInForm = () => {
    const field = element("input", {id: "token", type: "password", required: true})
    field.autocomplete = "current-password"
    const message = element("p", {className: "bad", role: "alert"})
    const command = document.body.dataset.tokenCommand
    const hint = command
        ? ["On the rack's computer, ", element("code", {}, command), " prints the token."]
        : ["Open a sign-in link, or enter the rack's token."]
    const form = element("form", {id: "sign-in", className: "card", hidden: true},
        element("h1", {}, "Backline"), element("label", {htmlFor: "token"}, "Token"), field,
        element("button", {className: "primary"}, "Open"), message,
        element("p", {className: "dim"}, ...hint))
    return {form, field, message}
}

/** Takes a sign-in link's code out of the address, so that no history or bookmark holds it. */
const takeLinkCode = () => {
    const code = new URLSearchParams(location.hash.slice(1)).get("link")
    if (code) {history.replaceState(null, "", location.pathname + location.search)}
    return code
}

/**
 * Shows the page's <main> and keeps it fresh while the rack knows this browser, and a form while
 * it does not. Gives a function that refreshes at once.
 * @param {import("./rack.js").Rack} rack
 * @param {Page} page
 */
export const keepSignedIn = (rack, page) => {
    const main = find("main", HTMLElement)
    const {form, field, message} = signInForm()
    /** What is to be swapped for a token, until the rack has answered.
     * @type {{secret: string, refusal: string} | null} */
    let offer = null
    main.before(form)

    /** @param {string} text */
    const showForm = text => {
        if (!main.hidden) {page.onSignOut?.()}
        main.hidden = true
        form.hidden = false
        message.textContent = text
    }

    const makeOffer = async () => {
        const made = offer
        if (!made) {return ""}
        offer = null
        try {
            await rack.signIn(made.secret)
            return ""
        } catch (error) {
            if (error instanceof SignedOut) {return made.refusal}
            if (error instanceof Refused) {return error.message}
            offer ??= made
            throw error
        }
    }

    const refresh = async () => {
        let refusal = ""
        let token = rack.token
        try {
            refusal = await makeOffer()
            token = rack.token
            await page.refresh()
            // An answer that was on its way must not undo a signing out.
            if (token && !rack.token) {return page.onSignOut?.()}
            main.hidden = false
            form.hidden = true
            page.onReach?.(true)
        } catch (error) {
            if (error instanceof SignedOut || (error instanceof Refused && main.hidden)) {
                if (token !== rack.token) {return}
                const ended = token ? "This browser was signed out." : ""
                if (error instanceof SignedOut) {localStorage.removeItem(rack.storageKey)}
                showForm(refusal || (error instanceof Refused ? error.message : ended))
            } else if (error instanceof Unreachable || error instanceof Refused) {
                if (main.hidden) {showForm("The rack does not answer. Trying again.")}
                if (!main.hidden) {page.onReach?.(false)}
                return
            } else {
                throw error
            }
        }
        waitsForToken = main.hidden
    }

    let waitsForToken = false
    const refreshNow = () => {
        waitsForToken = false
        return refresh()
    }

    const repeat = async () => {
        try {
            if (!document.hidden && !waitsForToken) {await refresh()}
        } finally {
            setTimeout(repeat, page.everyMs)
        }
    }

    const takeLink = () => {
        const secret = takeLinkCode()
        if (secret) {offer = {secret, refusal: "That link was used already, or has expired."}}
    }

    form.onsubmit = event => {
        event.preventDefault()
        offer = {secret: field.value.trim(), refusal: "The rack refused that token."}
        field.value = ""
        refreshNow()
    }
    document.querySelector("#sign-out")?.addEventListener("click", () => {
        rack.signOut()
        showForm("")
    })
    addEventListener("storage", ({key}) => {
        if (key !== null && key !== rack.storageKey) {return}
        if (rack.token) {refreshNow()} else {showForm("")}
    })
    addEventListener("hashchange", () => {
        takeLink()
        refreshNow()
    })
    takeLink()
    repeat()
    return refreshNow
}
