import { chmodSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

/** What a running server leaves in its private data folder. Reading it is how the command line proves itself. */
export interface LocalServer {
  pid: number
  url: string
  token: string
}

const AWAKE_MS = 10_000

/** The file of the `holdfast` command. The command is CommonJS, which has no `import.meta.resolve`. */
export const commandFile = () => createRequire(import.meta.url).resolve('#bundle/holdfast.cjs')

const fileIn = (data: string) => join(data, 'server.json')

/**
 * Between two servers the file is kept under this name, and it is only ever overwritten in place. So it has its room
 * on the disk already when a server starts on a full one.
 */
const spareIn = (data: string) => `${fileIn(data)}.new`
const FILE_BYTES = 512

export function withdraw(data: string) {
  try {
    renameSync(fileIn(data), spareIn(data))
  } catch {
    rmSync(fileIn(data), { force: true })
  }
}

export function advertise(data: string, server: LocalServer) {
  withdraw(data)
  const flag = existsSync(spareIn(data)) ? 'r+' : 'w'
  writeFileSync(spareIn(data), JSON.stringify(server).padEnd(FILE_BYTES), { flag, mode: 0o600 })
  // A copy of the folder may have lost the mode.
  chmodSync(spareIn(data), 0o600)
  renameSync(spareIn(data), fileIn(data))
}

/** A process of this user. */
export function isAlive(pid: number) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** The server of this data folder, unless its process is gone. */
export function localServer(data: string): LocalServer | undefined {
  try {
    const server: LocalServer = JSON.parse(readFileSync(fileIn(data), 'utf8'))
    return isAlive(server.pid) ? server : undefined
  } catch {
    return undefined
  }
}

export const doesNotAnswer = (pid: number) =>
  `The server, process ${pid}, does not answer. If Ctrl-Z suspended it, run \`kill -CONT ${pid}\`.`

export function isSuspended(pid: number) {
  try {
    return /\) T [^)]*$/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    // Only Linux has that file.
    return false
  }
}

/** Throws if the server's process is there but hangs. It would still accept a request, which would wait for minutes. */
export async function checkAwake(data: string) {
  const server = localServer(data)
  if (!server) return
  const timesOut = () =>
    fetch(`${server.url}/healthz`, { method: 'HEAD', signal: AbortSignal.timeout(AWAKE_MS) }).then(
      () => false,
      ({ name }: Error) => name === 'TimeoutError',
    )
  if (isSuspended(server.pid) || (await timesOut())) throw new Error(doesNotAnswer(server.pid))
}

/** Asks the running server. Resolves with nothing if none answers to the folder's token. */
export async function askLocal<Answer>(
  data: string,
  method: string,
  path: string,
  body?: object,
): Promise<Answer | undefined> {
  const server = localServer(data)
  if (!server) return undefined
  await checkAwake(data)
  const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' }
  const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) }).catch(
    () => undefined,
  )
  if (!response || response.status === 401) return undefined
  if (response.status === 204) return {} as Answer
  const answer = (await response.json()) as Answer & { message?: string }
  if (!response.ok) throw new Error(answer.message)
  return answer
}
