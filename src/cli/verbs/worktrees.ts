// What becomes of a deleted session's worktree, and the verbs for those that were kept.
import { describeWork, hasWork, reasonToStay, removalOf, whereIs, workIn } from '../../../lib/display/worktrees.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { HoldfastError, Worktree } from '../../client/index.ts'
import type { FoundSession, Machine } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, print, printJson } from '../output.ts'
import { confirm } from '../prompts.ts'
import type { PrintOptions, Verb } from './run.ts'

export const workLines = (worktree: Worktree) => workIn(worktree).map((line) => `    ${safeLine(line)}`)

export async function worktreeOf({ machine, session }: FoundSession): Promise<Worktree | undefined> {
  if (!session.branch) return undefined
  try {
    return await machine.use((client) => client.worktree(session.id))
  } catch (error) {
    if ((error as HoldfastError).code !== 'no_worktree') throw error
    return undefined
  }
}

/** Says what became of the worktrees that these sessions had `before` they were deleted. Returns those that stay. */
export async function reportWorktrees(
  deleted: FoundSession[],
  before: Map<FoundSession, Worktree | undefined>,
  quiet = false,
) {
  const kept: Worktree[] = []
  const say = (...lines: string[]) => quiet || note(lines.join('\n'))
  const sessions = deleted.map(({ session }) => session)
  for (const machine of new Set(deleted.flatMap((each) => (before.get(each) ? each.machine : [])))) {
    const had = deleted.flatMap((each) => (each.machine === machine && before.get(each)) || [])
    const list = await machine.client.keptWorktrees().catch(() => undefined)
    for (const worktree of new Map(had.map((each) => [each.path, each])).values()) {
      const listed = list?.worktrees.find(({ path }) => path === worktree.path)
      const reason = reasonToStay(worktree, sessions)
      // One that a fork still has is not in the list.
      if (listed || reason) {
        kept.push(listed ?? worktree)
        say(
          `Kept the worktree ${whereIs(worktree)}${reason ? `: it ${reason}` : ''}.`,
          ...workLines(listed ?? worktree),
        )
        if (listed) say(`To remove it later, run \`holdfast worktrees remove ${listed.name}\`.`)
      } else if (list) say(`Removed the worktree ${worktree.path}${removalOf(worktree)}`)
    }
  }
  return kept
}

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

export const list: Verb<PrintOptions> = async (machines, _, { json }) => {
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

export const remove: Verb<PrintOptions & { yes?: boolean }> = async (machines, names, { yes, json }) => {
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
