// The worktrees that were kept when their sessions were deleted.
import type { Worktree } from '../../client/index.ts'
import { describeWork, hasWork, removalOf, whereIs, workIn } from '../../display/worktrees.ts'
import type { Machine } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, print, printJson } from '../output.ts'
import { confirm } from '../prompts.ts'
import { safeLine } from '../text/safe.ts'
import type { Printing, Verb } from './run.ts'

export const workLines = (worktree: Worktree) => workIn(worktree).map((line) => `    ${safeLine(line)}`)

/** A server that does not answer is named, and holds up no other. */
async function keptOn(machines: Machines) {
  const lists = machines.all.map(async (machine): Promise<{ machine: Machine; worktree: Worktree }[]> => {
    try {
      const { worktrees } = await machine.use((client) => client.keptWorktrees())
      return worktrees.map((worktree) => ({ machine, worktree }))
    } catch (error) {
      note((error as Error).message)
      process.exitCode = 1
      return []
    }
  })
  return (await Promise.all(lists)).flat()
}

export const list: Verb<Printing> = async (machines, _, { json }) => {
  const kept = await keptOn(machines)
  if (json)
    return printJson({ worktrees: kept.map(({ machine, worktree }) => ({ ...worktree, machine: machine.name })) })
  if (kept.length === 0 && !process.exitCode) note('No worktree has been kept.')
  for (const { machine, worktree } of kept) {
    const facts = [worktree.sessions?.length && 'in use', worktree.locked && 'locked', describeWork(worktree)]
    const place = `${machine.login ? `${machine.name}:` : ''}${whereIs(worktree)}`
    const about = facts.filter(Boolean).join(', ') || 'nothing new'
    print([safeLine(`${worktree.name}: ${about}`), `  ${safeLine(place)}`, ...workLines(worktree)])
  }
}

export const remove: Verb<Printing & { yes?: boolean }> = async (machines, names, { yes, json }) => {
  const kept = await keptOn(machines)
  const chosen = [...new Set(names)].map((name) => {
    const [found, other] = kept.filter(({ worktree }) => worktree.name === name || worktree.path === name)
    if (!found) throw new Error(`No kept worktree is named ${name}. \`holdfast worktrees\` lists them.`)
    if (other) throw new Error(`Several machines have a worktree named ${name}. Choose one with --machine.`)
    return found
  })
  for (const { machine, worktree } of chosen) {
    if (hasWork(worktree) && !worktree.sessions?.length && !worktree.locked) {
      const why = worktree.problem ? ` Git cannot read it: ${worktree.problem}` : ''
      note([`${worktree.path} has ${describeWork(worktree)}.${why}`, ...workLines(worktree)].join('\n'))
      if (!yes && !(await confirm('Discard this work for good?')))
        throw new Error('It was not removed. In a script, add --yes.')
    }
    await machine.use((client) => client.removeWorktree(worktree.name ?? '', worktree.fingerprint))
    if (!json) note(`Removed ${worktree.path}${removalOf(worktree)}`)
  }
  if (json) printJson({ removed: chosen.map(({ worktree }) => worktree) })
}
