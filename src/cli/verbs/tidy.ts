// Archiving and deleting, by name or by age.
import { count, size } from '../../../lib/display/format.ts'
import { wipeWarning } from '../../../lib/display/session.ts'
import { describeWork, fateOf, hasWork, ownsWorktree } from '../../../lib/display/worktrees.ts'
import type { Client, HoldfastError, Worktree } from '../../client/index.ts'
import { inParallel } from '../history.ts'
import type { FoundSession } from '../machines/machine.ts'
import type { Machines } from '../machines/machines.ts'
import { note, printJson } from '../output.ts'
import { confirm } from '../prompts.ts'
import { nameOf } from '../text/sessions.ts'
import { printSessions, sessionJson, unreachableJson, withSizes, type SizedSession } from './list.ts'
import type { PrintOptions, Verb } from './run.ts'
import { commandNow } from './send.ts'
import { reportWorktrees, workLines, worktreeOf } from './worktrees.ts'

interface ConfirmOptions extends PrintOptions {
  yes?: boolean
}

interface PruneOptions extends ConfirmOptions {
  /** In ms. */
  olderThan: number
  folder?: string
  archived?: boolean
  dryRun?: boolean
}

/** All are found before any is touched, so that a wrong id changes nothing. */
async function findAll(machines: Machines, prefixes: string[]) {
  const found = new Map<string, FoundSession>()
  for (const prefix of prefixes) {
    const each = await machines.find(prefix)
    if (each.stale) throw new Error(each.machine.explain(each.machine.problem))
    found.set(each.session.id, each)
  }
  return [...found.values()]
}

const sessionsOf = (all: FoundSession[]) => all.map(({ session }) => session)
const idsOf = (all: FoundSession[]) => all.map(({ session }) => session.id)

async function deleteSession(client: Client, id: string, wait: boolean) {
  const warning = wipeWarning(await client.deleteSession(id, { wait }))
  if (warning) note(warning)
}

/** Only the last deletion on each server waits for the wipe, which covers them all. */
async function inBulk<Each extends FoundSession>(all: Each[], remove: (each: Each, wait: boolean) => Promise<unknown>) {
  const rounds = [false, true].map((owns) => all.filter(({ session }) => ownsWorktree(session) === owns))
  const last = new Map(rounds.flat().map((each) => [each.machine, each]))
  for (const round of rounds) {
    const isLast = (each: Each) => last.get(each.machine) === each
    await inParallel(
      round.filter((each) => !isLast(each)),
      (each) => remove(each, false),
    )
    await inParallel(round.filter(isLast), (each) => remove(each, true))
  }
}

async function forget(gone: FoundSession[]) {
  const ids = new Set(idsOf(gone))
  for (const machine of new Set(gone.map((each) => each.machine))) await machine.forget(ids)
}

export const archive: Verb<PrintOptions & { undo?: boolean }> = async (machines, prefixes, { undo = false, json }) => {
  const found = await findAll(machines, prefixes)
  await inParallel(found, (each) => commandNow(each, { type: 'configure', archived: !undo }))
  for (const { machine, session } of found) await machine.remember({ ...session, archived: !undo })
  if (json) printJson({ [undo ? 'restored' : 'archived']: idsOf(found) })
  else note(`${undo ? 'Restored' : 'Archived'} ${count(found.length, 'session')}.`)
}

export const remove: Verb<ConfirmOptions> = async (machines, prefixes, { yes, json }) => {
  const found = await findAll(machines, prefixes)
  const worktrees = new Map<FoundSession, Worktree | undefined>()
  // The server decides what stays. This is only to say so.
  await inParallel(found, async (each) => worktrees.set(each, await worktreeOf(each).catch(() => undefined)))
  const lines = found.flatMap((each) => {
    const { running, openInTerminal } = each.session
    const state = openInTerminal
      ? ', which is open in a terminal and goes on there'
      : running
        ? ', which is running'
        : ''
    const worktree = worktrees.get(each)
    const fate = worktree ? [`    ${fateOf(worktree, sessionsOf(found))}`, ...workLines(worktree)] : []
    return [`  ${nameOf(each.session)}${state}`, ...fate]
  })
  if (process.stdin.isTTY && !yes) {
    note(lines.join('\n'))
    if (!(await confirm('Delete for good, from every device?'))) throw new Error('Nothing was deleted.')
  }
  await inBulk(found, async (each, wait) => {
    await each.machine.use((client) => deleteSession(client, each.session.id, wait))
    await forget([each])
  })
  if (!json) note(`Deleted ${count(found.length, 'session')}.`)
  for (const { session } of json ? [] : found)
    if (session.openInTerminal) note(`${nameOf(session)} is still open in a terminal, and goes on there.`)
  const keptWorktrees = await reportWorktrees(found, worktrees, json)
  if (json) printJson({ deleted: idsOf(found), keptWorktrees })
}

async function reasonToKeep(found: FoundSession, worktrees: Map<FoundSession, Worktree | undefined>) {
  const { machine, session } = found
  if (session.running || session.background || session.status === 'waiting' || session.openInTerminal)
    return 'it is in use'
  if (session.queueHeld || session.nextSendAt || machine.unsent(session.id) > 0) return 'a message waits for it'
  return worktreeOf(found).then(
    (worktree) => {
      worktrees.set(found, worktree)
      return worktree && hasWork(worktree) ? `its worktree has ${describeWork(worktree)}` : undefined
    },
    (error: Error) => `its worktree cannot be checked (${error.message})`,
  )
}

const total = (rows: SizedSession[]) => rows.reduce((sum, { bytes = 0 }) => sum + bytes, 0)
const amount = (rows: SizedSession[]) => `${count(rows.length, 'session')} (${size(total(rows))})`

export const prune: Verb<PruneOptions> = async (machines, _, { olderThan, folder, archived, dryRun, yes, json }) => {
  const updatedBefore = Math.max(0, Math.round(Date.now() - olderThan))
  const lists = (archived ? [true] : [false, true]).map((each) =>
    machines.list({ folder, updatedBefore, archived: each }),
  )
  const old = await withSizes((await Promise.all(lists)).flat().filter(({ stale }) => !stale))
  const kept = new Map<SizedSession, string>()
  const worktrees = new Map<FoundSession, Worktree | undefined>()
  const keep = (found: SizedSession, reason: string) => {
    kept.set(found, reason)
    const worktree = worktrees.get(found)
    if (!json)
      note([`Keeping ${nameOf(found.session)}: ${reason}.`, ...(worktree ? workLines(worktree) : [])].join('\n'))
  }
  await inParallel(old, async (found) => {
    const reason = await reasonToKeep(found, worktrees)
    if (reason) keep(found, reason)
  })
  const doomed = old.filter((found) => !kept.has(found))
  if (!json) printSessions(machines, doomed, true)
  if (!json) machines.report()
  for (const found of json ? [] : doomed) {
    const worktree = worktrees.get(found)
    if (worktree) note(`${nameOf(found.session)}: ${fateOf(worktree, sessionsOf(doomed))}`)
  }

  const deleted: SizedSession[] = []
  const declined = doomed.length > 0 && !dryRun && !yes && !(await confirm(`Delete ${amount(doomed)} for good?`))
  if (declined) throw new Error('Nothing was deleted. In a script, add --yes.')
  await inBulk(dryRun ? [] : doomed, (found, wait) =>
    found.machine
      .use(async (client) => {
        const now = await client.session(found.session.id)
        if (now.updatedAt !== found.session.updatedAt || now.running) return keep(found, 'it has been used meanwhile')
        await deleteSession(client, now.id, wait)
        deleted.push(found)
      })
      .catch((error: HoldfastError) => {
        if (error.code !== 'session_not_found') throw error
      }),
  ).finally(() => forget(deleted))

  const keptWorktrees = await reportWorktrees(deleted, worktrees, json)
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
    keptWorktrees,
    unreachable: unreachableJson(machines),
  })
}
