import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Shells } from '../../plugins/terminal/index.ts'
import { lockFolder } from '../../plugins/transcript-storage/index.ts'
import { keeperRunner } from '../keeper/link/runner.ts'
import { askLocal } from './local-server.ts'
import { dataFolder, type Flags } from './settings.ts'

const TIMEOUT_MS = 30_000

/** Asks the server to stop, until it has let go of the folder. One that is still starting cannot be asked at once. */
async function takeFolder(data: string, keepAgents = false) {
  const deadline = Date.now() + TIMEOUT_MS
  let asked = false
  for (;;) {
    asked ||= !!(await askLocal(data, 'POST', '/v1/shutdown', { keepAgents }))
    try {
      return { unlock: lockFolder(data), asked }
    } catch (error) {
      if ((error as { code?: string }).code !== 'data_in_use') throw error
      if (Date.now() > deadline)
        throw new Error(`The server of ${data} does not stop. End its process, then try again.`)
      await sleep(20)
    }
  }
}

/** Ends the server of a data folder and every agent and shell of it. Resolves with whether a server was running. */
export async function stopEverything(data: string): Promise<boolean> {
  if (!existsSync(data)) return false
  const { unlock, asked } = await takeFolder(data)
  const shells = new Shells(data, { PATH: process.env.PATH })
  await Promise.all([keeperRunner({ data, agents: [], env: {} }).endAll(), shells.endAll()]).finally(unlock)
  return asked
}

/** Ends only the server. Turns run on, for the next one to find. */
export async function stopServer(data: string): Promise<boolean> {
  if (!existsSync(data)) return false
  const { unlock, asked } = await takeFolder(data, true)
  unlock()
  return asked
}

export async function stop({ keepAgents, ...flags }: Flags & { keepAgents?: boolean }) {
  if (keepAgents) {
    const stopped = await stopServer(dataFolder(flags))
    return console.log(stopped ? 'Stopped the server. Turns run on until it is back.' : 'No server was running.')
  }
  const stopped = await stopEverything(dataFolder(flags))
  console.log(stopped ? 'Stopped the server and its agents.' : 'No server was running. No agent is left.')
}
