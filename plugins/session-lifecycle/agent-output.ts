import type { AgentEvent, Files } from '../../schemas/agent.ts'
import { deltasOf } from '../../lib/drafts.ts'
import type { Context } from './context.ts'
import { applyAgentEvent, sourceKey, type PreparedEvent } from './rules/agent-events.ts'
import type { Change } from './rules/change.ts'
import type { State } from './rules/state.ts'
import type { AgentOutput } from './runner.ts'

/** Stores files as a session's blobs. During a Stop, they may use the room that is set aside for it. */
export async function storeFiles({ storage }: Context, { session, work }: State, files: Files = []) {
  const attachments = []
  for (const { base64, mime, name } of files) {
    const stored = await storage.blobs.put(session.id, Buffer.from(base64, 'base64'), mime, { urgent: work.stopping })
    attachments.push({ ...stored, name })
  }
  return attachments
}

/** Does the reading and writing that an event needs before the rules get it. */
async function prepare(context: Context, state: State, event: AgentEvent): Promise<PreparedEvent> {
  if (event.type === 'configured') return { ...event, controls: await context.preferences.controls(state.session) }
  if ('controls' in event) await context.preferences.setControls(state.session, event.controls)
  if (event.type !== 'tool_result' || !event.files) return event
  const { files, ...result } = event
  return { ...result, attachments: await storeFiles(context, state, files) }
}

/** Applies a run of an agent's output, leaving out the events that the log already has. */
export async function applyOutput(context: Context, change: Change, { seq, handed, drafts = [], events }: AgentOutput) {
  if (handed.length > 0) change.work.orders = change.work.orders.filter(({ id }) => !handed.includes(id))
  for (const draft of drafts) for (const delta of deltasOf(draft)) change.stream(delta)
  const keys = events.flatMap((event) => sourceKey(event) ?? [])
  const known = await context.storage.log.known(change.before.session.id, keys)
  for (const event of events) {
    const key = sourceKey(event)
    const isRepeat = key !== undefined && (known.has(key) || change.keys.has(key))
    if (event.type === 'text_delta') change.stream(event)
    else if (!isRepeat) applyAgentEvent(change, await prepare(context, change.before, event))
    else if (event.type === 'assistant_text' || event.type === 'thinking') change.dropDraft(event.id)
  }
  if (change.durable && change.work.agent) change.work.agent.seq = seq
}
