/** The time of day, with the date if that is not today. @param {Date} moment */
export const when = moment => moment.toLocaleString([], {
    ...moment.toDateString() === new Date().toDateString() ? {} : {dateStyle: "medium"},
    timeStyle: "short",
})

/** @param {number} bytes */
export const size = bytes => bytes < 1e5 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`

/** @param {number} seconds */
export const duration = seconds => seconds < 1 ? `${Math.round(seconds * 1000)} ms`
    : seconds < 100 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`
