// Archiving and deleting, by name or by age.
import type { HoldfastError, Worktree } from '../../client/index.ts'
import { count, size } from '../../display/format.ts'
import { inParallel } from '../history.ts'
import type { Found } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, printJson } from '../output.ts'
import { confirm } from '../prompts.ts'
import { nameOf } from '../text/sessions.ts'
import { printSessions, sessionJson, unreachableJson, withSizes, type Sized } from './list.ts'
import type { Printing, Verb } from './run.ts'
import { commandNow } from './send.ts'

interface Asking extends Printing {
  yes?: boolean
}

interface PruneOptions extends Asking {
  /** In ms. */
  olderThan: number
  folder?: string
  archived?: boolean
  dryRun?: boolean
}

/** All are found before any is touched, so that a wrong id changes nothing. */
async function findAll(machines: Machines, prefixes: string[]) {
  const found = new Map<string, Found>()
  for (const prefix of prefixes) {
    const each = await machines.find(prefix)
    if (each.stale) throw new Error(each.machine.explain(each.machine.problem))
    found.set(each.session.id, each)
  }
  return [...found.values()]
}

/** The session's worktree, if it holds work that is nowhere else. */
async function workAtRisk({ machine, session }: Found): Promise<Worktree | undefined> {
  if (!session.branch) return undefined
  const worktree = await machine
    .use((client) => client.worktree(session.id))
    .catch((error: HoldfastError) => {
      if (error.code !== 'no_worktree') throw error
    })
  return worktree && (worktree.uncommitted || worktree.unmerged > 0) ? worktree : undefined
}

const describeWork = ({ uncommitted, unmerged }: Worktree) =>
  [uncommitted && 'uncommitted changes', unmerged > 0 && count(unmerged, 'unmerged commit')]
    .filter(Boolean)
    .join(' and ')

/** Wiping reads a server's whole database, so only the last deletion on each waits for it. */
async function inBulk<Each extends Found>(all: Each[], remove: (each: Each, wait: boolean) => Promise<unknown>) {
  const last = new Map(all.map((each) => [each.machine, each]))
  await inParallel(
    all.filter((each) => last.get(each.machine) !== each),
    (each) => remove(each, false),
  )
  await inParallel([...last.values()], (each) => remove(each, true))
}

async function forget(gone: Found[]) {
  const ids = new Set(gone.map(({ session }) => session.id))
  for (const machine of new Set(gone.map((each) => each.machine))) await machine.forget(ids)
}

export const archive: Verb<Printing & { undo?: boolean }> = async (machines, prefixes, { undo = false, json }) => {
  const found = await findAll(machines, prefixes)
  await inParallel(found, (each) => commandNow(each, { type: 'configure', archived: !undo }))
  for (const { machine, session } of found) await machine.remember({ ...session, archived: !undo })
  if (json) printJson({ [undo ? 'restored' : 'archived']: found.map(({ session }) => session.id) })
  else note(`${undo ? 'Restored' : 'Archived'} ${count(found.length, 'session')}.`)
}

export const remove: Verb<Asking> = async (machines, prefixes, { yes, json }) => {
  const found = await findAll(machines, prefixes)
  const names = found.map(({ session }) => `  ${nameOf(session)}${session.running ? ', which is running' : ''}\n`)
  if (process.stdin.isTTY && !yes && !(await confirm(`${names.join('')}Delete for good, from every device?`)))
    throw new Error('Nothing was deleted.')
  const kept: Worktree[] = []
  await inBulk(found, async (each, wait) => {
    // The server keeps such a worktree, and one that it cannot read. This is only to say so.
    const work = await workAtRisk(each).catch(() => undefined)
    await each.machine.use((client) => client.deleteSession(each.session.id, { wait }))
    await forget([each])
    if (work) kept.push(work)
  })
  if (json) return printJson({ deleted: found.map(({ session }) => session.id), keptWorktrees: kept })
  note(`Deleted ${count(found.length, 'session')}.`)
  for (const work of kept)
    note(`Kept the worktree ${work.path} and its branch ${work.branch}, for its ${describeWork(work)}.`)
}

async function reasonToKeep(found: Found) {
  const { machine, session } = found
  if (session.running || session.background || session.status === 'waiting' || session.openInTerminal)
    return 'it is in use'
  if (session.queueHeld || machine.unsent(session.id) > 0) return 'a message waits for it'
  return workAtRisk(found).then(
    (work) => work && `its worktree has ${describeWork(work)}`,
    (error: Error) => `its worktree cannot be checked (${error.message})`,
  )
}

const total = (rows: Sized[]) => rows.reduce((sum, { bytes = 0 }) => sum + bytes, 0)
const amount = (rows: Sized[]) => `${count(rows.length, 'session')} (${size(total(rows))})`

export const prune: Verb<PruneOptions> = async (machines, _, { olderThan, folder, archived, dryRun, yes, json }) => {
  const updatedBefore = Math.max(0, Math.round(Date.now() - olderThan))
  const lists = (archived ? [true] : [false, true]).map((each) =>
    machines.list({ folder, updatedBefore, archived: each }),
  )
  const old = await withSizes((await Promise.all(lists)).flat().filter(({ stale }) => !stale))
  const kept = new Map<Sized, string>()
  const keep = (found: Sized, reason: string) => {
    kept.set(found, reason)
    if (!json) note(`Keeping ${nameOf(found.session)}: ${reason}.`)
  }
  await inParallel(old, async (found) => {
    const reason = await reasonToKeep(found)
    if (reason) keep(found, reason)
  })
  const doomed = old.filter((found) => !kept.has(found))
  if (!json) printSessions(machines, doomed, true)
  if (!json) machines.report()

  const deleted: Sized[] = []
  const declined = doomed.length > 0 && !dryRun && !yes && !(await confirm(`Delete ${amount(doomed)} for good?`))
  if (declined) throw new Error('Nothing was deleted. In a script, add --yes.')
  await inBulk(dryRun ? [] : doomed, (found, wait) =>
    found.machine
      .use(async (client) => {
        const now = await client.session(found.session.id)
        if (now.updatedAt !== found.session.updatedAt || now.running) return keep(found, 'it has been used meanwhile')
        await client.deleteSession(now.id, { wait })
        deleted.push(found)
      })
      .catch((error: HoldfastError) => {
        if (error.code !== 'session_not_found') throw error
      }),
  ).finally(() => forget(deleted))

  const result = dryRun ? doomed : deleted
  if (machines.all.some(({ problem }) => problem)) process.exitCode = 1
  if (!json)
    return note(
      result.length === 0 ? 'Nothing to delete.' : `${dryRun ? 'This would delete' : 'Deleted'} ${amount(result)}.`,
    )
  printJson({
    [dryRun ? 'wouldDelete' : 'deleted']: result.map(sessionJson),
    bytes: total(result),
    kept: [...kept].map(([{ session }, reason]) => ({ id: session.id, reason })),
    unreachable: unreachableJson(machines),
  })
}
