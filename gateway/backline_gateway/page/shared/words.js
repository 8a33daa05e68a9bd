/** As in 3:07 or 1:02:09. @param {number} seconds */
export const clock = seconds => {
    const whole = Math.max(0, Math.floor(seconds))
    const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60]
    const two = (/** @type {number} */ part) => String(part).padStart(2, "0")
    return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`
}

/** @param {unknown} error */
export const messageOf = error => error instanceof Error ? error.message : String(error)
