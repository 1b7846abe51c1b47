// Moving a session between Holdfast and the agent's own program.
import { safeLine } from '../../../lib/safe-text.ts'
import type { ForkRequest } from '../../client/index.ts'
import { note, print, printJson } from '../output.ts'
import { confirm } from '../prompts.ts'
import { shortId } from '../text/sessions.ts'
import type { PrintOptions, Verb } from './run.ts'

export const fork: Verb<PrintOptions & ForkRequest> = async (machines, [prefix = ''], { json, at, worktree }) => {
  const { machine, session } = await machines.find(prefix)
  const made = await machine.use((client) => client.forkSession(session.id, { at, worktree }))
  await machine.remember(made)
  if (json) printJson(made)
  else print(safeLine(made.id))
}

export const takeOver: Verb<PrintOptions & { yes?: boolean }> = async (machines, [prefix = ''], { json, yes }) => {
  const { machine, session } = await machines.find(prefix)
  if (!yes && !(await confirm('End the program that has this session open, and whatever it is doing?')))
    throw new Error('Nothing was ended. In a script, add --yes.')
  const taken = await machine.use((client) => client.takeOver(session.id))
  if (json) printJson(taken)
  else note(`No other program has it now. \`holdfast attach ${shortId(session)}\` goes on with it.`)
}

export const handBack: Verb<PrintOptions> = async (machines, [prefix = ''], { json }) => {
  const { machine, session } = await machines.find(prefix)
  const answer = await machine.use((client) => client.handBack(session.id))
  if (json) printJson(answer)
  else print(safeLine(answer.command))
}
