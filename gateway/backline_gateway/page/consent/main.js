import {find} from "../shared/dom.js"
import {SignedOut} from "../shared/errors.js"
import {Rack} from "../shared/rack.js"
import {messageOf} from "../shared/words.js"

const rack = new Rack("token")
const request = encodeURIComponent(new URLSearchParams(location.search).get("request") ?? "")
const form = find("form", HTMLFormElement)
const field = find("#token", HTMLInputElement)

/** @param {Promise<{redirect: string}>} answer */
const follow = answer => answer.then(({redirect}) => location.replace(redirect), error => {
    find("#message", HTMLElement).textContent =
        error instanceof SignedOut ? "The rack refused that token." : messageOf(error)
})

form.addEventListener("submit", event => {
    event.preventDefault()
    const body = {scope: new FormData(form).get("scope")}
    follow(rack.ask(`api/consents/${request}`, {method: "POST", body, token: field.value.trim()}))
})
find("#deny", HTMLElement).onclick = () =>
    follow(rack.ask(`consent/deny?request=${request}`, {method: "POST"}))
