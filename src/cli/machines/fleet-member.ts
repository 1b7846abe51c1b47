import type { Machine } from './machine.ts'

/** The first of these servers whose fleet has a member of that name, and the name as the fleet spells it. */
export async function findMember(servers: Machine[], name: string) {
  const fleets = await Promise.all(
    servers.map(async (server) => ({ server, info: await server.client.server().catch(() => undefined) })),
  )
  const members = fleets.flatMap(
    ({ server, info }) => info?.fleet?.members.map((member) => ({ server, ...member })) ?? [],
  )
  const found =
    members.find((member) => member.name === name) ??
    members.find((member) => member.name.toLowerCase() === name.toLowerCase())
  return { found, names: members.map((member) => member.name) }
}
