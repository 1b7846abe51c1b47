import type { AgentEvent } from '../../schemas/agent.ts'
import type { Session } from '../../schemas/session.ts'
import { applyAgentEvent, sourceKey } from './rules/agent-events.ts'
import type { Change } from './rules/change.ts'
import type { Context } from './context.ts'
import { deltasOf } from '../../lib/drafts.ts'
import type { AgentOutput } from './runner.ts'
import { adopt } from './rules/settings.ts'

export type Files = Extract<AgentEvent, { type: 'tool_result' }>['files']

/** The event with its files stored as blobs. */
export async function storeFiles<Event extends { files?: Files }>(
  { storage }: Context,
  session: Session,
  { files = [], ...event }: Event,
  urgent?: boolean,
) {
  const attachments = []
  for (const { base64, mime, name } of files) {
    attachments.push({
      ...(await storage.blobs.put(session.id, Buffer.from(base64, 'base64'), mime, { urgent })),
      name,
    })
  }
  return { ...event, attachments }
}

/** Applies an agent's events, leaving out those that the log already has. */
async function hearEvents(context: Context, change: Change, events: AgentEvent[]) {
  const { session } = change.before
  const known = await context.storage.log.known(
    session.id,
    events.flatMap((event) => sourceKey(event) ?? []),
  )
  for (const event of events) {
    const key = sourceKey(event)
    if (key !== undefined && (known.has(key) || change.keys.has(key))) {
      if (event.type === 'assistant_text' || event.type === 'thinking') change.dropDraft(event.id)
    } else if (event.type === 'tool_result' && event.files) {
      applyAgentEvent(change, await storeFiles(context, session, event, change.before.work.stopping))
    } else if (event.type === 'configured') {
      if (event.effort) change.session.effort = event.effort === 'auto' ? undefined : event.effort
      adopt(change, event, await context.preferences.controls(session))
    } else {
      if ('controls' in event) await context.preferences.setControls(session, event.controls)
      applyAgentEvent(change, event)
    }
  }
}

export async function hear(context: Context, change: Change, { seq, handed, drafts = [], events }: AgentOutput) {
  if (handed.length > 0) change.work.orders = change.work.orders.filter(({ id }) => !handed.includes(id))
  for (const draft of drafts) for (const delta of deltasOf(draft)) change.stream(delta)
  await hearEvents(context, change, events)
  if (change.durable && change.work.agent) change.work.agent.seq = seq
}
