import {Refusal} from "./refusal"

export type Operations = Readonly<Record<string, (argument: never) => unknown>>

declare global {
    interface Window {
        backline: {call(operation: string, argument: string): Promise<string>}
    }
}

/** Lets Python run the operations. JSON text crosses the bridge much faster than objects do. */
export const publish = (operations: Operations, boot: () => Promise<void>): void => {
    const ready = boot()
    const run = async (name: string, argument: string): Promise<unknown> => {
        await ready
        if (name === "ping") {return null}
        if (!Object.hasOwn(operations, name)) {throw new Error(`no operation is named ${name}`)}
        return operations[name](JSON.parse(argument) as never)
    }
    window.backline = {
        call: async (name, argument) => {
            try {
                return JSON.stringify({value: await run(name, argument) ?? null})
            } catch (error) {
                if (error instanceof Refusal) {
                    const {code, message, nearest} = error
                    return JSON.stringify({refusal: {code, message, nearest}})
                }
                const {message, stack} = error instanceof Error ? error : new Error(String(error))
                return JSON.stringify({failure: {message, stack}})
            }
        }
    }
}
