import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** What a running server leaves in its private data folder. Reading it is how the command line proves itself. */
export interface LocalServer {
  pid: number
  url: string
  token: string
}

const AWAKE_MS = 10_000

const fileIn = (data: string) => join(data, 'server.json')

export function advertise(data: string, server: LocalServer) {
  writeFileSync(`${fileIn(data)}.new`, JSON.stringify(server), { mode: 0o600 })
  renameSync(`${fileIn(data)}.new`, fileIn(data))
}

export const withdraw = (data: string) => rmSync(fileIn(data), { force: true })

/** The server of this data folder, unless its process is gone. */
export function localServer(data: string): LocalServer | undefined {
  try {
    const server: LocalServer = JSON.parse(readFileSync(fileIn(data), 'utf8'))
    process.kill(server.pid, 0)
    return server
  } catch {
    return undefined
  }
}

/** A suspended process still accepts connections, so a request to it would wait for minutes. */
async function checkAwake({ pid, url }: LocalServer) {
  await fetch(`${url}/healthz`, { method: 'HEAD', signal: AbortSignal.timeout(AWAKE_MS) }).catch(({ name }: Error) => {
    if (name !== 'TimeoutError') return
    throw new Error(`The server, process ${pid}, does not answer. If Ctrl-Z suspended it, run \`kill -CONT ${pid}\`.`)
  })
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
  await checkAwake(server)
  const headers = { authorization: `Bearer ${server.token}`, 'content-type': 'application/json' }
  const response = await fetch(server.url + path, { method, headers, body: JSON.stringify(body) }).catch(
    () => undefined,
  )
  if (!response || response.status === 401) return undefined
  const answer = (await response.json()) as Answer & { message?: string }
  if (!response.ok) throw new Error(answer.message)
  return answer
}
