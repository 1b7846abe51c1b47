import { spawn } from 'node:child_process'
import { closeSync, fstatSync, openSync, readFileSync, renameSync, mkdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { HoldfastError } from '../../client/index.ts'
import { checkAwake, commandFile, isSuspended, localServer } from '../local-server.ts'
import { note } from '../output.ts'
import type { Machine } from './machine.ts'

const TIMEOUT_MS = 60_000
const MAX_LOG_BYTES = 5e6

/** In a session of its own, so that it outlives this terminal. */
function launch(data: string, log: string) {
  mkdirSync(data, { recursive: true, mode: 0o700 })
  if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(log, `${log}.old`)
  const file = openSync(log, 'a', 0o600)
  const from = fstatSync(file).size
  const child = spawn(process.execPath, [commandFile(), 'serve', '--data', data], {
    cwd: data,
    detached: true,
    windowsHide: true,
    stdio: ['ignore', file, file],
  })
  closeSync(file)
  child.unref()
  return { child, output: () => readFileSync(log).subarray(from).toString().trim() }
}

/** Starts the local server in the background, unless it answers. Resolves with whether it had to. */
export async function ensureRunning({ client }: Machine, data: string): Promise<boolean> {
  const answers = () => client.request('GET', '/healthz', { timeout: 5000 }).then(Boolean, () => false)
  const pid = localServer(data)?.pid
  if (!(pid && isSuspended(pid)) && (await answers())) return false
  await checkAwake(data).catch(({ message }: Error) => {
    throw new HoldfastError('unreachable', message)
  })
  // It may only have been busy.
  if (pid && (await answers())) return false
  const log = join(data, 'server.log')
  const { child, output } = launch(data, log)
  const deadline = Date.now() + TIMEOUT_MS
  while (!(await answers())) {
    const ended = child.exitCode !== null || child.signalCode !== null
    // A server that another command started at the same moment will do as well.
    const failed = ended && !output().includes('Another Holdfast server')
    if (failed || Date.now() > deadline) {
      const cause = output()
        .replace(/^holdfast: /gm, '')
        .split('\n')
        .slice(-10)
        .join('\n')
      const advice = `Its log is ${log}. Flags of \`holdfast serve\` go in ${join(data, 'settings.json')}.`
      throw new Error(`The server did not start. ${cause}\n${advice}`)
    }
    await sleep(20)
  }
  client.wake()
  note(`Started the server in the background. \`holdfast pair\` connects a phone; \`holdfast stop\` ends it.`)
  return true
}
