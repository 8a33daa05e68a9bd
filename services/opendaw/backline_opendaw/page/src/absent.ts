// Stands in for the engine's cloud backup and collaboration libraries, which are never called.
export const WebsocketProvider = undefined
