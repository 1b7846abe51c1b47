// Takes a session's branch towards its base, one step after another.
import type { GitAction, GitState } from '../../../schemas/git.ts'
import { describeBranch, requestForAgent } from '../../../lib/display/shipping.ts'
import { nextStep } from '../../../lib/next-step.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { randomId, type Client, type HoldfastError } from '../../client/index.ts'
import { note, print, printJson } from '../output.ts'
import { confirm } from '../prompts.ts'
import { shortId } from '../text/sessions.ts'
import type { PrintOptions, Verb } from './run.ts'

interface ShipOptions extends PrintOptions {
  message?: string
  file?: string[]
  merge?: boolean
  local?: boolean
  yes?: boolean
}

const ACTIONS = ['commit', 'push', 'update', 'merge', 'pull_request'] as const
const DONE = {
  commit: 'Committed.',
  push: 'Pushed.',
  update: 'Updated.',
  merge: 'Merged.',
  pull_request: 'Opened a pull request.',
}
const STEPS = ['status', 'commit', 'push', 'update', 'pr', 'merge', 'fix']

/** The files are named, so that one that appears after the question is not taken. */
async function commitFields(client: Client, id: string, { message, file, yes }: ShipOptions) {
  const { files, uncommitted, draft } = await client.git(id, { draft: true, local: true })
  const fields = {
    message: message ?? draft,
    files: file ?? (uncommitted > files.length ? undefined : files.map(({ path }) => path)),
  }
  if (yes || uncommitted === 0) return fields
  const lines = file ?? files.map(({ path, status }) => `${status.padEnd(8)} ${path}`)
  if (!fields.files) lines.push(`and ${uncommitted - files.length} more`)
  note([fields.message, '', ...lines.map((line) => `  ${safeLine(line)}`)].join('\n'))
  if (!(await confirm('Commit these files?'))) throw new Error('Nothing was committed. In a script, add --yes.')
  return fields
}

async function act(client: Client, id: string, action: GitAction['action'], { head }: GitState, options: ShipOptions) {
  const fields =
    action === 'commit' ? await commitFields(client, id, options) : { message: options.message, local: options.local }
  const { queued } = await client
    .gitAction(id, { id: randomId(), action, head, ...fields })
    .catch((error: HoldfastError) => {
      const { output, url } = error.problem ?? {}
      if (output ?? url) note([output, url].filter(Boolean).join('\n'))
      throw error
    })
  if (!options.json) note(queued ? 'The merge is queued.' : DONE[action])
}

/** The next action that needs no more than the user has asked for. */
function nextAction(state: GitState, { merge, local }: ShipOptions, done: Set<string>) {
  const step = nextStep(state)
  if (local && step !== 'commit')
    return state.branch !== state.base && state.ahead > 0 && !state.merged ? 'merge' : undefined
  // A pull request that has just been pushed to has no checks yet.
  const unchecked = state.pullRequest && (done.has('push') || done.has('pull_request'))
  if (step === 'merge' && (!merge || unchecked)) return undefined
  if (step === 'update' && done.has('push')) return undefined
  if (step === 'pull_request' && state.forge !== 'github' && state.link) return undefined
  return ACTIONS.find((action) => action === step)
}

export const ship: Verb<ShipOptions> = async (machines, [prefix = '', step], options) => {
  if (step && !STEPS.includes(step)) throw new Error(`There is no step "${step}". There are: ${STEPS.join(', ')}.`)
  const { machine, session } = await machines.find(prefix)
  const { id } = session
  let state = await machine.use((client) => client.git(id, { logs: step === 'fix' }))
  const { client } = machine

  if (step === 'fix') {
    const text = requestForAgent(state)
    if (!text) throw new Error('There is no conflict, failed hook or failed check to hand to the agent.')
    const ack = await client.command(id, { type: 'send', text })
    return options.json ? printJson(ack) : note(`Sent. \`holdfast wait ${shortId(session)}\` waits for the agent.`)
  }

  const done = new Set<string>()
  const named = ACTIONS.find((action) => action === (step === 'pr' ? 'pull_request' : step))
  for (let action; (action = step ? named : nextAction(state, options, done)) && !done.has(action); done.add(action)) {
    await act(client, id, action, state, options)
    state = await client.git(id)
  }

  if (!step && requestForAgent(state)) process.exitCode = 1
  if (options.json) return printJson(state)
  const checks = state.pullRequest?.checks.map((check) => `  ${check.state.padEnd(7)} ${check.name}`) ?? []
  const url = state.pullRequest?.url ?? state.link
  print([`${state.branch}: ${describeBranch(state)}`, ...checks, ...(url ? [url] : [])].map(safeLine))
  if (requestForAgent(state)) note(`\`holdfast ship ${shortId(session)} fix\` hands this to the agent.`)
  else if (nextStep(state) === 'merge') note(`\`holdfast ship ${shortId(session)} merge\` merges it.`)
}
