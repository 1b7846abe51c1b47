import { spawn } from 'node:child_process'
import { createHash, randomBytes } from 'node:crypto'
import * as fs from 'node:fs'
import { rm } from 'node:fs/promises'
import { dirname, join, parse } from 'node:path'
import { fileURLToPath } from 'node:url'
import { messageOf } from '../../../lib/text.ts'
import type { AgentRunner } from '../../../plugins/session-lifecycle/index.ts'
import type { AgentStart } from '../../../schemas/agent.ts'
import type { KeeperRecord } from '../../../schemas/keeper.ts'
import type { AgentDefinition } from '../../agents/adapter.ts'
import { keeperFiles, type KeeperFiles } from '../files.ts'
import { KeeperLink } from './link.ts'
import { MARK, reap } from '../../../lib/node/processes.ts'

const MAIN = fileURLToPath(import.meta.resolve('#src/keeper/main.js'))
const PACKAGE = fileURLToPath(new URL('.', import.meta.resolve('#package.json')))
/** A keeper mostly copies text, so it trades speed that it does not need for memory. */
const NODE_FLAGS = ['--optimize-for-size', '--no-opt', '--max-semi-space-size=1', '--v8-pool-size=1']
/** How long a keeper that is told to end has to write its output. On a full disk it would stay for ever. */
const SPOOL_MS = 7000
const ID = /^[0-9a-f]{16}$/
const NOT_FOR_KEEPERS = new Set(['bundle', 'web', 'cli', 'client', 'display'])

interface KeeperOptions {
  data: string
  agents: AgentDefinition[]
  /** The agents' environment. */
  env: NodeJS.ProcessEnv
  /** How long a keeper stays with no server and no work. */
  graceMs?: number
}

interface KeeperRunner extends AgentRunner {
  /** Ends every agent of this data folder. What they have said stays on disk for the next server. */
  endAll(): Promise<void>
}

/** Runs each agent under a keeper: a detached process that outlives this one. */
export function keeperRunner({ data, agents, env, graceMs = 60_000 }: KeeperOptions): KeeperRunner {
  fs.mkdirSync(join(data, 'keepers'), { recursive: true, mode: 0o700 })
  // Marks are compared as text, so every server must spell the folder alike.
  const folder = fs.realpathSync(join(data, 'keepers'))
  const build = buildId(PACKAGE)
  const definitionOf = (agent: string) => agents.find(({ name }) => name === agent)
  askToBeSpared(folder)

  function filesOf(id: string) {
    if (!ID.test(id)) throw new Error(`A keeper's id is 16 hex digits, not ${JSON.stringify(id)}`)
    return keeperFiles(join(folder, `${id}.json`))
  }

  function launch(files: KeeperFiles, agent: string, start: AgentStart) {
    const definition = definitionOf(agent)
    if (!definition) throw new Error(`this server has no agent named "${agent}"`)
    const random = () => randomBytes(16).toString('hex')
    const address = process.platform === 'win32' ? `\\\\.\\pipe\\holdfast-${random()}` : files.socket
    const { adapter, options } = definition
    const record: KeeperRecord = { address, secret: random(), build, graceMs, adapter, options, start }
    fs.writeFileSync(files.record, JSON.stringify(record), { mode: 0o600 })
    const log = fs.openSync(files.log, 'a', 0o600)
    try {
      const child = spawn(process.execPath, [...NODE_FLAGS, MAIN, files.record], {
        cwd: parse(folder).root,
        env: { ...env, [MARK]: files.record },
        detached: true,
        windowsHide: true,
        stdio: ['ignore', 'ignore', log],
      })
      child.unref()
      return child
    } finally {
      fs.closeSync(log)
    }
  }

  const find = (id: string, after: number) => new KeeperLink({ files: filesOf(id), build, after })

  async function forget(id: string) {
    await Promise.all(Object.values(filesOf(id)).map((file) => rm(file, { force: true })))
  }

  /** Confirms nothing, so the keeper leaves all of its output in its journal. */
  async function end(id: string) {
    const link = find(id, 0)
    link.kill()
    // Should this fail, the reaping at the output's end reports it.
    const deadline = setTimeout(() => void reap(filesOf(id)).catch(() => {}), SPOOL_MS)
    try {
      for await (const _ of link.output);
    } finally {
      clearTimeout(deadline)
    }
    // Tools that copy a folder stumble over a socket.
    await rm(filesOf(id).socket, { force: true })
  }

  const listIds = () => [...new Set(fs.readdirSync(folder).map((name) => parse(name).name))].filter((id) => ID.test(id))

  return {
    agents: agents.map(
      ({ name, label, description, controls, ownTrust, needsNoTrust, handBack, catchesUp, outside }) => ({
        name,
        label,
        description,
        controls,
        ownTrust,
        needsNoTrust,
        handBack,
        catchesUp,
        ...(outside && { imports: true }),
      }),
    ),
    trusts: async (agent, cwd) => (await definitionOf(agent)?.trusts?.(cwd, env)) ?? false,
    startsEarly(agent, trusted) {
      const { startsEarly = false, ownTrust } = definitionOf(agent) ?? {}
      // Nothing can keep such an agent from running a folder's hooks.
      return startsEarly && (trusted || !ownTrust)
    },
    start(id, agent, start) {
      const files = filesOf(id)
      try {
        return new KeeperLink({ files, build, child: launch(files, agent, start) })
      } catch (error) {
        return new KeeperLink({ files, build, failure: messageOf(error) })
      }
    },
    find,
    forget,
    async sweep(keep) {
      // Listed at once, so that an agent started while this runs is not swept.
      const strays = listIds().filter((id) => !keep.has(id))
      await Promise.all(strays.map((id) => end(id).then(() => forget(id))))
    },
    async endAll() {
      await Promise.all(listIds().map(end))
    },
  }
}

/** An agent can restart the very server that runs it. That server bears the agent's mark, but must outlive it. */
function askToBeSpared(folder: string) {
  const mark = process.env[MARK]
  if (mark && dirname(mark) === folder) fs.appendFileSync(keeperFiles(mark).spared, `${process.pid}\n`, { mode: 0o600 })
}

/** Identifies the code that a keeper can load from the package at `root`. Its manifest stands for the dependencies. */
export function buildId(root: string) {
  const modulesIn = (folder: string): string[] =>
    fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`
      if (entry.isDirectory()) return NOT_FOR_KEEPERS.has(entry.name) ? [] : modulesIn(path)
      return path.endsWith('.js') ? path : []
    })
  const modules = modulesIn('dist')
  const hash = createHash('sha256')
  for (const name of ['package.json', ...modules.sort()]) hash.update(name).update(fs.readFileSync(join(root, name)))
  return hash.digest('hex').slice(0, 16)
}
