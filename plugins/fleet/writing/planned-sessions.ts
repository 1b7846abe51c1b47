// A new session for a machine that is away. It is listed at once, as a copy with an empty log, so messages, files and
// a deletion wait for it as for any other. Its first row in `commands` has its owner make it.
import type { FastifyInstance } from 'fastify'
import type { Device } from '../../../schemas/access.ts'
import type { NewSession } from '../../../schemas/http.ts'
import { realFolder } from '../../../lib/node/folders.ts'
import { Refusal, unlessDeleted } from '../../../lib/refusal.ts'
import { isPlanned } from '../../../lib/session-state.ts'
import { firstLine, oneLine, toJson } from '../../../lib/text.ts'
import { blankSession, checkIsRetry, checkWords, sessionIdFor } from '../../session-lifecycle/index.ts'
import type { Member } from '../members.ts'
import { CHANNEL, type CopiedRecord } from '../record.ts'
import type { WritingDeps } from './deps.ts'

/** No client's command has an empty id. */
export interface Creation {
  type: 'create'
  id: ''
  request: NewSession
}

/** An owner that left while it made the session may have claimed the id, with nothing to read yet. */
const PLAN = `
  WITH owner AS (UPDATE members SET version = version + 1
                 WHERE id = $1 AND NOT EXISTS (SELECT FROM deletions WHERE member = $1 AND id = $2) RETURNING id, version),
  listed AS (INSERT INTO sessions AS old (key, id, member, serial, version, record)
             SELECT gen_random_uuid(), $2, id, 0, version, $3 FROM owner
             ON CONFLICT (id) DO UPDATE SET version = excluded.version, record = excluded.record
             WHERE old.member = excluded.member AND old.record IS NULL RETURNING id),
  put AS (INSERT INTO commands (session, id, owner, sender, device, command, summary, acked)
          SELECT id, '', $1, $4, $5, $6, $7, true FROM listed ON CONFLICT DO NOTHING)
  SELECT pg_notify('${CHANNEL}', ''), pg_notify('waiting', '')`

async function plan({ fleet }: WritingDeps, owner: Member, id: string, { text, ...fields }: NewSession, by: Device) {
  // The text waits as a message, which can be cancelled. Its start names the session and its branch.
  const title = oneLine(fields.title ?? firstLine(text ?? ''), 200)
  const request = { ...fields, id, title: title || undefined }
  const { agent, cwd, mode, model, effort, worktree } = request
  const repository = worktree ? cwd : undefined
  const session = blankSession({ id, machine: owner.name, agent, cwd, repository, mode, model, effort, title, head: 0 })
  const record: CopiedRecord = { session, open: { approvals: [], queue: [] }, bytes: 0, lastTs: 0 }
  const command = { type: 'create', id: '' } as const
  await fleet.query(PLAN, [
    owner.id,
    id,
    toJson(record),
    toJson(by.name),
    by.id,
    toJson({ ...command, request } satisfies Creation),
    toJson({ ...command, by: by.name }),
  ])
}

/** Answers `POST /v1/sessions` for an owner that is away. Each step happens once, however often it is repeated. */
export async function planSession(
  app: FastifyInstance,
  deps: WritingDeps,
  owner: Member,
  request: NewSession,
  by: Device,
) {
  const id = sessionIdFor(request.id)
  checkWords(request)
  if (!deps.others.has(id)) await plan(deps, owner, id, request, by)
  const session = await app.directory.get(id)
  // Only its owner can tell whether two paths lead to one folder.
  checkIsRetry(session, isPlanned(session) ? request : { ...request, cwd: session.repository ?? session.cwd })
  if (request.text !== undefined)
    await app.relayCommand!(id, { type: 'send', id: request.id ?? id, text: request.text }, by)
  return app.directory.get(id)
}

/** On the owner. */
export async function makePlanned({ lifecycle }: FastifyInstance, { request }: Creation) {
  await lifecycle.create({ ...request, cwd: await realFolder(request.cwd) })
}

/** On the owner, for a request that is refused: a session that runs nothing, and has the cause and what was written. */
export async function makeRefused({ lifecycle }: FastifyInstance, id: string, { request }: Creation, why: Refusal) {
  if (await lifecycle.get(id).catch(unlessDeleted)) return
  const { agent, cwd, title = '' } = request
  // It is listed as failed until it has been read.
  await lifecycle.adopt({ id, agent, cwd, title, outcome: 'error', outcomePos: 1, startRefused: why.message })
}
