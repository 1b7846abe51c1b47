import { createHash, randomUUID } from 'node:crypto'
import { stat } from 'node:fs/promises'
import type { NewSession } from '../../schemas/http.ts'
import type { Session } from '../../schemas/session.ts'
import { fullPath, realFolder } from '../../lib/node/folders.ts'
import { Refusal } from '../../lib/refusal.ts'
import { oneLine } from '../../lib/text.ts'
import type { Context } from './context.ts'
import { checkEffort, checkMode, chosenEffort } from './rules/settings.ts'
import { recordOf, runStateOf, type OpenWork } from './rules/state.ts'

/** A folder's real path, if that folder exists. */
export async function checkFolder(path: string): Promise<string> {
  const found = await stat(fullPath(path)).catch(() => undefined)
  if (found?.isDirectory()) return realFolder(path)
  throw new Refusal(
    400,
    'folder_not_found',
    `There is no folder ${path} on the server's machine. Make it, or choose another.`,
  )
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

/** A session's id names files, so a client's id that is not a UUID is turned into one. */
export function sessionIdFor(requestId: string = randomUUID()) {
  if (UUID.test(requestId)) return requestId
  const hex = createHash('sha256').update(requestId).digest('hex')
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5')
}

export function checkIsRetry({ agent, cwd, repository }: Session, request: NewSession) {
  if (agent === request.agent && (repository ?? cwd) === request.cwd && !repository === !request.worktree) return
  throw new Refusal(409, 'id_in_use', 'This id has already made a different session. Use a new id.')
}

/** Checks the agent, the folder and the settings of a request for a session. */
export async function checkChoices({ runner, preferences }: Context, request: NewSession) {
  const { agent, mode, model, effort } = request
  const names = runner.agents.map(({ name }) => name)
  if (!names.includes(agent)) {
    throw new Refusal(400, 'unknown_agent', `This server has no agent "${agent}". It has: ${names.join(', ')}.`)
  }
  const choices = { agent, cwd: await checkFolder(request.cwd), mode, model, effort: chosenEffort(effort) }
  const controls = await preferences.controls(choices)
  checkMode(mode, controls)
  checkEffort(effort, controls)
  return choices
}

/** The checks that any machine can make. */
export function checkWords({ text, setup }: NewSession) {
  if (text?.trim() === '')
    throw new Refusal(400, 'empty_message', 'The first message is empty. Leave `text` out to have none.')
  if (setup?.includes('\0')) throw new Refusal(400, 'invalid_setup', 'A command cannot have a NUL in it.')
}

/** Checks a request for a session, and remembers its choices for the folder. */
export async function checkRequest(context: Context, request: NewSession) {
  const { preferences } = context
  const { trust, title, worktree } = request
  checkWords(request)
  const choices = await checkChoices(context, request)
  await Promise.all([
    preferences.rememberChoices({ ...choices, repository: worktree ? choices.cwd : undefined }),
    trust !== undefined && preferences.setTrust(choices.cwd, trust),
  ])
  return { ...choices, title: oneLine(title ?? '', 200) }
}

export type SessionFields = Pick<Session, 'agent' | 'cwd'> &
  Partial<Session> &
  Pick<OpenWork, 'forkOf' | 'startRefused'>

const noWork = (): OpenWork => ({ approvals: [], queue: [], orders: [] })

/** A session in which nothing has happened yet. */
export function blankSession(
  fields: Pick<Session, 'agent' | 'cwd' | 'machine'> & Partial<Session>,
  now = Date.now(),
): Session {
  const start = {
    title: '',
    ...runStateOf(noWork()),
    head: 1,
    createdAt: now,
    updatedAt: now,
    preview: '',
    archived: false,
  }
  return { id: randomUUID(), ...fields, ...start, ...fields }
}

/** Commits a session that has only its anchor. */
export async function storeNew(
  context: Context,
  { forkOf, startRefused, ...fields }: SessionFields & Pick<Session, 'machine'>,
  request?: NewSession,
) {
  const now = Date.now()
  const work = { ...noWork(), forkOf, startRefused }
  const session = blankSession(fields, now)
  try {
    for (const extension of context.extensions) await extension.creating?.(session, request)
    const events = [{ pos: 1, ts: now, type: 'session_init' as const, agent: session.agent, cwd: session.cwd }]
    const agentIds = session.agentSessionId ? [session.agentSessionId] : []
    await context.storage.commit({ ...recordOf(session, work), events, agentIds })
    context.changed({ session, stateChanged: true, events })
    return session
  } catch (error) {
    await cleanUpAfter(context, session)
    throw error
  }
}

/** Has each extension remove what it kept for a session that is gone, or that never came to be. */
export async function cleanUpAfter({ extensions, log }: Context, session: Session) {
  await Promise.all(
    extensions.map(async (extension) => extension.deleted?.(session).catch((error: unknown) => log.error(error))),
  )
}
