// The stock graph keeps its subscriptions, about a thousand for each kit, in one list. It sorts the
// list after every new one and scans it for every ended one, so an edit slows as the project grows.
import {Address, Addressable, Dispatchers, Propagation} from "@opendaw/lib-box"
import {Procedure, Subscription, UUID} from "@opendaw/lib-std"

type Listener<T> = {propagation: Propagation, address: Address, procedure: Procedure<T>}

const hears = ({propagation, address}: Listener<never>, changed: Address): boolean =>
    propagation === Propagation.This ? address.equals(changed)
        : propagation === Propagation.Parent ? address.startsWith(changed) : changed.startsWith(address)

class SubscriptionsByBox<T extends Addressable> implements Dispatchers<T> {
    /** Each set is in the order of subscribing, which is the order of hearing. */
    readonly #byBox = new Map<string, Set<Listener<T>>>()

    subscribe(propagation: Propagation, address: Address, procedure: Procedure<T>): Subscription {
        const box = UUID.toString(address.uuid), listener = {propagation, address, procedure}
        const listeners = this.#byBox.get(box) ?? new Set()
        this.#byBox.set(box, listeners.add(listener))
        return {
            terminate: () => {
                if (listeners.delete(listener) && listeners.size === 0) {this.#byBox.delete(box)}
            }
        }
    }

    dispatch(update: T): void {
        const listeners = [...this.#byBox.get(UUID.toString(update.address.uuid)) ?? []]
        listeners.filter(each => hears(each, update.address)).forEach(({procedure}) => procedure(update))
    }

    countStations(): number {
        return [...this.#byBox.values()].reduce((count, {size}) => count + size, 0)
    }
}

/** For every graph that is made afterwards. */
export const indexSubscriptions = (): void => {
    Object.assign(Dispatchers, {create: () => new SubscriptionsByBox()})
}
