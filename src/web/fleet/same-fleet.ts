import type { Server } from '../server.ts'
import { servers } from '../servers.ts'

const fleetOf = (server: Server) => server.info.value?.fleet?.id ?? server.url

export const inOneFleet = (a: Server, b: Server) => fleetOf(a) === fleetOf(b)

/** Every member pushes to a subscription that was made through any, so only a fleet's first server gets one. */
export const speaksForFleet = (server: Server) =>
  (servers.value.find((other) => inOneFleet(other, server)) ?? server) === server
