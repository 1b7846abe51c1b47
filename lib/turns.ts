// What a folded turn leaves in sight. The server leaves the rest out of a folded page, and the app folds it away.
import type { EventOf, LoggedEvent } from '../schemas/events.ts'

/** A message that begins a turn, logged or not. */
export const isPrompt = (event?: { type: string; steer?: boolean; parent?: string }) =>
  event?.type === 'user_message' && !event.steer && !event.parent

/** When it happened, which for an imported event is not when it was logged. */
export const timeOf = ({ at, ts }: LoggedEvent) => at ?? ts

/** A plan or a question. An imported session has only the call for it, and no approval. */
export const addressesUser = (tool: string) => tool === 'ExitPlanMode' || tool === 'AskUserQuestion'

/** The user refused or stopped the call, in the Claude adapter's words. An imported session has no other sign of it. */
export const saysRefused = (result?: EventOf<'tool_result'>) =>
  !!result?.isError && result.output.startsWith('Stopped by the user')

/** Any request but a plain "yes, run it". */
export const isNotable = ({ kind }: EventOf<'approval_request'>, outcome?: string) =>
  kind !== 'tool' || outcome !== 'allowed'
