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
