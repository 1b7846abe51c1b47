import type { Signal } from '@preact/signals'
import type { RecentFolders, ServerInfo } from '../../client/index.ts'
import { KeyValueStore } from '../offline/key-value-store.ts'
import type { Server } from '../server.ts'

/** Where a new session can run: a paired server, or another member of its fleet. */
export interface Place {
  /** Set for another member. Requests about its agents and folders name it. */
  machine?: string
  info: Signal<ServerInfo | undefined>
  recentFolders: Signal<RecentFolders['folders']>
  refreshInfo(): Promise<ServerInfo>
}

/** What the device knows of it is kept with its server's data, so that a task can be written while either is away. */
function member({ url, client }: Server, machine: string): Place {
  const stored = new KeyValueStore(url)
  const info = stored.signal<ServerInfo | undefined>(`info ${machine}`, undefined)
  const recentFolders = stored.signal<RecentFolders['folders']>(`recentFolders ${machine}`, [])
  async function refreshInfo() {
    const [fresh, { folders }] = await Promise.all([client.server(machine), client.recentFolders(machine)])
    recentFolders.value = folders
    return (info.value = fresh)
  }
  return { machine, info, recentFolders, refreshInfo }
}

const members = new WeakMap<Server, Map<string, Place>>()

/** The member of that name, or else the server itself, as when the member has been forgotten. */
export function placeAt(server: Server, machine?: string | null): Place {
  const { fleet, machine: own } = server.info.value ?? {}
  if (!machine || machine === own || !fleet?.members.some(({ name }) => name === machine)) return server
  const known = members.get(server) ?? new Map<string, Place>()
  members.set(server, known.set(machine, known.get(machine) ?? member(server, machine)))
  return known.get(machine)!
}

export const isAway = (server: Server, { machine }: Place) =>
  !!server.info.value?.fleet?.members.find(({ name }) => name === machine)?.away
