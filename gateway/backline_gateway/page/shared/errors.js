/** The rack answered, and said no. */
export class Refused extends Error {
    /**
     * @param {{message: string, code?: string, outcome?: string}} error
     * @param {Record<string, any>} content the whole of a tool's result
     * @param {number} status
     */
    constructor(error, content = {}, status = 0) {
        super(error.message)
        this.code = error.code ?? ""
        this.outcome = error.outcome ?? ""
        this.content = content
        this.status = status
    }
}

/** No answer came. If the request was a write, its outcome is unknown. */
export class Unreachable extends Error {
    constructor() {super("The rack does not answer.")}
}

export class SignedOut extends Error {
    constructor() {super("You are signed out.")}
}

/** Whether the same request may work later. @param {unknown} error */
export const isOutage = error => error instanceof Unreachable
    || (error instanceof Refused && ["unavailable", "timeout"].includes(error.code))
