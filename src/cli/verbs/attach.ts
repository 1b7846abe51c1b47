import { TRUST_MEANS } from '../../../lib/display/session.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { AgentInfo } from '../../client/index.ts'
import { attachTo } from '../chat/chat.ts'
import { pick } from '../chat/picker.ts'
import type { FoundSession } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { interactive } from '../prompts.ts'
import { sessionColumns } from '../text/sessions.ts'
import { dim } from '../text/style.ts'
import { create, type NewOptions } from './new.ts'
import type { Verb } from './run.ts'

const PICKABLE = 1000

function needTerminal() {
  if (!interactive())
    throw new Error(
      'A chat needs a terminal. In a script, use `holdfast new`, `send --wait` and `transcript --follow`.',
    )
}

/** For when the user backs out of a picker. */
const leave = () => process.exit(130)

async function askWhich<Choice extends { label: string; description: string }>(title: string, choices: Choice[]) {
  const columns = [
    { heading: '', cell: ({ label }: Choice) => safeLine(label) },
    { heading: '', cell: ({ description }: Choice) => dim(safeLine(description)), wants: 1 },
  ]
  return (await pick({ title, choices, words: ({ label }) => label, columns: () => columns })) ?? leave()
}

const askAgent = async (agents: AgentInfo[]) => (await askWhich('Which agent works in this folder?', agents)).name

/** The safe answer is first, for an Enter that was meant for the question before. */
const TRUST = [
  { label: 'Not now', description: TRUST_MEANS.no, trusts: false },
  { label: 'Yes', description: TRUST_MEANS.yes, trusts: true },
]

const askTrust = async (folder: string) => (await askWhich(`Do you trust ${folder}?`, TRUST)).trusts

async function sessionsToOpen(machines: Machines, folder?: string) {
  const found = await machines.list({ folder }, PICKABLE)
  if (machines.local.problem?.code !== 'unreachable') return found
  await machines.startLocal()
  return machines.list({ folder }, PICKABLE)
}

async function choose(machines: Machines): Promise<FoundSession> {
  const choices = await sessionsToOpen(machines)
  machines.report()
  if (choices.length === 0) throw new Error('There are no sessions. Run `holdfast` in a project folder to start one.')
  const chosen = await pick({
    title: 'Attach to which session?',
    choices,
    words: ({ machine, session: { id, title, cwd, branch = '' } }) =>
      `${id.slice(0, 8)} ${title} ${cwd} ${branch} ${machine.name}`,
    columns: (shown) => sessionColumns(shown, machines.remote.length > 0),
  })
  return chosen ?? leave()
}

export const attach: Verb<{ all?: boolean }> = async (machines, [id], { all }) => {
  needTerminal()
  await attachTo(id === undefined ? await choose(machines) : await machines.find(id, { start: true }), all)
}

export const chat: Verb<NewOptions & { continue?: boolean }> = async (machines, [path = '.'], options) => {
  needTerminal()
  const here = options.continue ? await sessionsToOpen(machines, path) : []
  const latest = here.find(({ machine }) => machine === machines.target)
  await attachTo(latest ?? (await create(machines, path, options, { agent: askAgent, trust: askTrust })))
}
