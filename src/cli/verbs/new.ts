import { randomUUID } from 'node:crypto'
import { describeCheckout } from '../../../lib/display/worktrees.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { isUnanswered } from '../../client/create-session.ts'
import type { AgentInfo, CheckoutProgress, Client, HoldfastError, NewSession, Session } from '../../client/index.ts'
import type { FoundSession } from '../machines/machine.ts'
import { folderOn, type Machines } from '../machines/machines.ts'
import { note, print, printJson } from '../output.ts'
import type { PrintOptions, Verb } from './run.ts'

export interface NewOptions extends PrintOptions {
  id?: string
  agent?: string
  mode?: string
  model?: string
  effort?: string
  title?: string
  text?: string
  worktree?: boolean
  base?: string
  branch?: string
  setup?: string
  trust?: boolean
}

/** How to ask the user what neither a flag nor the folder's past says. */
interface Questions {
  agent(agents: AgentInfo[]): Promise<string>
  trust(folder: string): Promise<boolean>
}

/** A log gets a line of progress only so often. */
const LOGGED_EVERY_MS = 10_000

async function createShowingProgress(client: Client, request: NewSession) {
  const { stderr } = process
  let shownAt = 0
  function onProgress(progress: CheckoutProgress) {
    if (stderr.isTTY) stderr.write(`\r${describeCheckout(progress)}\x1b[K`)
    else if (Date.now() - shownAt >= LOGGED_EVERY_MS) note(describeCheckout(progress))
    else return
    shownAt = Date.now()
  }
  try {
    return await client.createSession(request, { onProgress })
  } catch (cause) {
    if (!isUnanswered(cause as HoldfastError)) throw cause
    const advice = `To get it without making a second one, repeat the command with \`--id ${request.id}\`.`
    throw new Error(`The server stopped answering, so the session may or may not have been made. ${advice}`, { cause })
  } finally {
    if (shownAt && stderr.isTTY) stderr.write('\r\x1b[K')
  }
}

/** The server's agents, and the folder's last choices. Of a member that is away, only its sessions tell. */
async function readChoices(client: Client, cwd: string, member?: string) {
  try {
    const [{ agents }, { last }] = await Promise.all([
      client.server(member),
      client.folder({ path: cwd, machine: member }),
    ])
    return { agents, last, remembered: agents.find(({ name }) => name === last?.agent)?.name }
  } catch (error) {
    if ((error as HoldfastError).code !== 'machine_away') throw error
    const { sessions } = await client.sessions({ folder: cwd })
    return { agents: [], remembered: sessions.find(({ machine }) => machine === member)?.agent }
  }
}

/** The agent, mode, model and effort are those that the folder had last, unless they are given. */
export async function create(
  machines: Machines,
  path: string,
  options: NewOptions,
  ask?: Questions,
): Promise<FoundSession> {
  const machine = await machines.running()
  const { member } = machines
  const cwd = folderOn(machine, path, member)
  return machine.use(async (client) => {
    const { agents, last, remembered } = await readChoices(client, cwd, member)
    if (member && agents.length === 0 && !options.agent && !remembered)
      throw new Error(`${member} is away, so its agents are not known. Name one with --agent.`)
    const agent = options.agent ?? remembered ?? (await ask?.agent(agents)) ?? agents[0]?.name ?? ''
    const { mode, model, effort } = { ...(agent === remembered && last), ...options }
    const info = agents.find(({ name }) => name === agent)
    if (info?.ownTrust && !options.trust) {
      note(`${info.label} decides by itself whether to load this folder's hooks and settings.`)
    }
    const known = info && ((!info.ownTrust && !info.needsNoTrust) || !!options.setup)
    const unasked =
      ask &&
      known &&
      options.trust === undefined &&
      (await client.folder({ path: cwd, agent, machine: member })).trusted === undefined
    // As in the app, "not now" is not remembered.
    const trust = unasked ? (await ask.trust(cwd)) || undefined : options.trust
    const { id = randomUUID(), text, title, base, branch, setup } = options
    const worktree = options.worktree || (base ?? branch ?? setup) !== undefined || undefined
    const choices = { agent, mode, model, effort, trust }
    const request = { id, machine: member, cwd, ...choices, text, title, worktree, base, branch, setup }
    const session = await createShowingProgress(client, request)
    await machine.remember(session)
    return { machine, session }
  })
}

export function describeNew(session: Session, options: NewOptions) {
  if (session.away) note(`${safeLine(session.machine)} is away. The session starts when it is back.`)
  if (session.branch) note(`It works in ${session.cwd}, on the branch ${session.branch}.`)
  if (session.mode && !options.mode && session.mode !== 'default')
    note(`Its mode is ${session.mode}, as last in this folder.`)
  if (session.effort && !options.effort) note(`Its effort is ${session.effort}, as last in this folder.`)
}

export const make: Verb<NewOptions> = async (machines, [path = '.'], options) => {
  const { session } = await create(machines, path, options)
  if (options.json) return printJson(session)
  print(safeLine(session.id))
  describeNew(session, options)
}

export const start: Verb<object> = async (machines) => {
  if (!(await machines.startLocal())) note('The server is running already.')
}
