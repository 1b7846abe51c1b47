// Makes an agent remember only what is kept: from a copy of its own record if it can, and otherwise from a recap.
import type { FastifyInstance } from 'fastify'
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import type { Session } from '../../schemas/session.ts'
import { notice } from '../../lib/notices.ts'
import { isSlashCommand } from '../../lib/text.ts'
import { previewOf, type SessionEdit, type SessionView } from '../session-lifecycle/index.ts'
import { FILES_MAY_DIFFER, filesRestored, joined, Recap } from './briefings.ts'
import type { Copies } from './copies.ts'
import { keptBefore, type Kept } from './kept.ts'
import type { Sources } from './sources.ts'

export interface Deps {
  app: FastifyInstance
  sources: Sources
  copies: Copies
}

const isInRecord = (event: LoggedEvent) =>
  event.type === 'notice'
    ? event.code === 'compacted'
    : ['user_message', 'assistant_text', 'tool_result'].includes(event.type)

/** What the agent should remember, which is nothing from before a `/clear`. */
async function survey(kept: Kept) {
  const found = { recap: new Recap(), neededPos: 1, lastPos: 1, preview: '', filesDiffer: false }
  let prompt: number | undefined
  for await (const events of kept.pages()) {
    const own = events.filter(({ parent }) => parent === undefined)
    // From the end, since a preview parses Markdown.
    const previewed = own.findLast(previewOf)
    if (previewed) found.preview = previewOf(previewed)!
    for (const event of own) {
      found.recap.add(event)
      if (event.type === 'rewound') found.filesDiffer ||= event.files !== event.conversation
      if (event.type === 'user_message' && !event.steer) prompt = isSlashCommand(event.text) ? undefined : event.pos
      if (event.type === 'assistant_text' || event.type === 'tool_call') found.neededPos = prompt ?? found.neededPos
      if (isInRecord(event)) found.lastPos = event.pos
      if (event.type === 'notice' && event.code === 'cleared')
        Object.assign(found, { recap: new Recap(), neededPos: event.pos })
    }
  }
  return found
}

/** Prepares the agent of `target` to go on from what is kept of `source`. They are the same session for a rewind. */
export async function recall({ app, sources, copies }: Deps, source: SessionView, kept: Kept, target: Session) {
  const { storage, lifecycle, log } = app
  const { id, agent, agentSessionId: current = source.forkOf } = source.session
  const { recap, neededPos, lastPos, preview, filesDiffer } = await survey(kept)

  async function branch() {
    await copies.restore(id)
    await copies.save(id)
    const keys = await storage.log.sourceKeys(id)
    return (await sources.open(agent)).branch?.({
      agentSessionIds: [...new Set([...(current ? [current] : []), ...(await storage.sessions.agentIds(id))])],
      folder: storage.agentFolder(id),
      target: { folder: storage.agentFolder(target.id), cwd: target.cwd },
      // The keys of format 1 have no positions.
      positionOf: ({ key, at }) => keys.get(key) ?? (at === undefined ? undefined : kept.positionAt(at)),
      isKept: kept.has,
      neededPos,
      lastPos,
    })
  }

  const failed = (error: unknown) => {
    log.warn(error, `The agent's record of session ${id} could not be branched`)
    return undefined
  }
  const agentSessionId = recap.text && sources.catchesUp(agent) ? await branch().catch(failed) : undefined
  const label = (await lifecycle.agents()).find(({ name }) => name === agent)?.label ?? agent

  /** `mayDiffer`: the folder is not known to be as it was at the end of what is kept. */
  return function apply(edit: SessionEdit, mayDiffer: boolean, more?: string) {
    const afresh = agentSessionId === undefined && recap.text
    edit.setAgentSession(agentSessionId)
    edit.brief(recap.text && joined(afresh, (mayDiffer || filesDiffer) && FILES_MAY_DIFFER, more))
    edit.session.preview = preview
    if (edit.session.usage) edit.session.usage = { ...edit.session.usage, contextTokens: undefined }
    if (afresh) edit.log(notice('started_afresh', { agent: label, omitted: recap.omitted || undefined }))
  }
}

/** Runs in the change that logs the event, so the log and the agent go back together. */
export async function followRewind(deps: Deps, edit: SessionEdit, event: EventOf<'rewound'>, paths: string[]) {
  if (!event.conversation) {
    if (paths.length > 0) edit.brief(joined(edit.view.briefing, filesRestored(paths)))
    return
  }
  const { storage, lifecycle } = deps.app
  const committed = await lifecycle.view(edit.session.id)
  const kept = await keptBefore(storage.log, committed.session, event.to)
  const apply = await recall(deps, committed, kept, edit.session)
  apply(edit, !event.files)
}
