// A fork is a new session with a copy of what another had kept at some point, and an agent that remembers just that.
import type { Attachment, LoggedEvent, NewEvent } from '../../schemas/events.ts'
import type { ForkRequest } from '../../schemas/imports.ts'
import type { Session } from '../../schemas/session.ts'
import { notice } from '../../lib/notices.ts'
import { Refusal } from '../../lib/refusal.ts'
import { oneLine } from '../../lib/text.ts'
import type { SessionHandle } from '../session-lifecycle/index.ts'
import type { Storage } from '../transcript-storage/index.ts'
import { movedTo } from './briefings.ts'
import { recall, type Deps } from './going-back.ts'
import { keptBefore, type Kept } from './kept.ts'

const COPIED = new Set<LoggedEvent['type']>([
  'user_message',
  'turn_start',
  'assistant_text',
  'thinking',
  'tool_call',
  'tool_result',
  'approval_resolved',
  'turn_end',
])

const OWN_NOTICES = new Set(['started_afresh', 'rewound', 'checkpoint_failed'])

/** What was said is copied. What belongs to the original alone is not: its queue, open cards and checkpoints. */
function isCopied(event: LoggedEvent) {
  if (event.type === 'approval_request') return event.stamp !== undefined
  return event.type === 'notice' ? !OWN_NOTICES.has(event.code) : COPIED.has(event.type)
}

async function copyBlob({ blobs }: Storage, from: string, to: string, attachment: Attachment) {
  if (await blobs.has(from, attachment)) await blobs.put(to, await blobs.content(from, attachment), attachment.mime)
}

/** The agent's keys go along, so that catch-up knows what the fork's log already has. */
async function copyLog(storage: Storage, from: string, kept: Kept, fork: SessionHandle) {
  const keys = await storage.log.sourceKeys(from)
  const moved = new Map<number | undefined, number>()
  let openTurnAt: number | undefined
  for await (const events of kept.pages()) {
    const copied = events.filter(isCopied)
    while (copied.length > 0) {
      await fork.change(async (edit) => {
        for (let event; (event = copied.shift());) {
          const { pos, ts, at = ts, full: _, ...rest } = await storage.log.whole(from, event)
          for (const attachment of ('attachments' in rest && rest.attachments) || [])
            await copyBlob(storage, from, fork.session.id, attachment)
          if (rest.type === 'turn_end') delete rest.checkpoint
          moved.set(pos, edit.log({ ...rest, at } as NewEvent).pos)
          if (rest.type === 'turn_end') openTurnAt = undefined
          else if (rest.type === 'turn_start' || openTurnAt !== undefined) openTurnAt = at
          // A whole event can be large, so no commit has two.
          if (event.full) break
        }
      })
    }
  }
  const all = [...keys]
  for (let start = 0; start < all.length; start += 2000) {
    await fork.change((edit) => {
      for (const [key, pos] of all.slice(start, start + 2000)) edit.remember(key, moved.get(pos))
    })
  }
  if (openTurnAt !== undefined)
    await fork.change((edit) => edit.log({ type: 'turn_end', reason: 'interrupted', at: openTurnAt }))
}

export async function forkSession(deps: Deps, id: string, { at, worktree }: ForkRequest): Promise<Session> {
  const { lifecycle, storage, worktrees, checkpoints } = deps.app
  const source = await lifecycle.view(id)
  const { agent, cwd, title, head, model, effort, branch, repository, base } = source.session
  if (at !== undefined && at > head + 1)
    throw new Refusal(400, 'invalid_position', `This session has no position ${at}. Its newest is ${head}.`)
  const kept = await keptBefore(storage.log, source.session, at ?? head + 1)
  const { mode } = await lifecycle.preferences.carriedOver(repository ?? cwd, source.session)
  const naming = title ? { title: `Fork of ${title}`, titleInherited: true } : {}
  const fields = { agent, mode, model, effort, ...naming, importing: 0 }
  let notCopied: string[] = []
  const made = await (worktree
    ? worktrees.fork(source.session, async (home) => {
        notCopied = await checkpoints.writeFilesAt(source.session, at, { ...source.session, ...home })
        return lifecycle.adopt({ ...fields, ...home })
      })
    : lifecycle.adopt({ ...fields, cwd, branch, repository, base }))

  const fork = await lifecycle.open(made.id)
  const release = fork.hold()
  try {
    await copyLog(storage, id, kept, fork)
    const apply = await recall(deps, source, kept, fork.session)
    await fork.change((edit) => {
      edit.log(notice('forked', { title, notCopied: oneLine(notCopied.join(', '), 1000) || undefined }))
      apply(edit, !worktree && (at !== undefined || !!source.briefing), worktree ? movedTo(made.cwd, cwd) : undefined)
      Object.assign(edit.session, { importing: undefined, updatedAt: edit.now })
    })
    return fork.session
  } catch (error) {
    await lifecycle.delete(made.id).catch(() => {})
    throw error
  } finally {
    release()
  }
}
