/** The codes of Python's InvalidArgument, NotFound, Conflict and LimitExceeded. */
export type RefusalCode = "invalid_argument" | "not_found" | "conflict" | "limit_exceeded"

/** Thrown by an operation to turn a call down. Python raises it with the same words. */
export class Refusal extends Error {
    constructor(
        readonly code: RefusalCode,
        message: string,
        readonly nearest: ReadonlyArray<string> = []
    ) {
        super(message)
    }
}

/** The engine's own reason may quote its source code, or the file's bytes. Only plain words pass. */
export const whyUnreadable = (error: unknown): string => {
    const reason = error instanceof Error ? error.message : String(error)
    const isPlain = /^[\w .,:'-]{1,120}$/.test(reason) && !(error instanceof RangeError || error instanceof TypeError)
    const cause = "it is damaged, or is from another version of openDAW"
    return isPlain ? `${cause} (${reason}).` : `${cause}.`
}
