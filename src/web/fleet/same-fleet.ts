import type { Server } from '../server.ts'
import { servers } from '../servers.ts'

const fleetOf = (server: Server) => server.info.value?.fleet?.id ?? server.url

export const inOneFleet = (a: Server, b: Server) => fleetOf(a) === fleetOf(b)

/** Every member pushes to a subscription that was made through any, so only a fleet's first server gets one. */
export const speaksForFleet = (server: Server) =>
  (servers.value.find((other) => inOneFleet(other, server)) ?? server) === server

/** For what every member answers alike: of each fleet, the first server that is `usable`, or else its first. */
export const onePerFleet = (all: Server[], usable: (server: Server) => boolean) =>
  all.filter((server) => {
    const members = all.filter((other) => inOneFleet(other, server))
    return server === (members.find(usable) ?? members[0])
  })
