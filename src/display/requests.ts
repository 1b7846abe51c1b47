import type { ApprovalItem, EventOf } from '../client/index.ts'

/** The tool that a request reads as, whatever the agent calls it. */
export const toolOf = ({ kind, name }: EventOf<'approval_request'>) =>
  kind === 'plan' ? 'ExitPlanMode' : kind === 'question' ? 'AskUserQuestion' : name

const OUTCOMES: Partial<Record<string, Partial<Record<ApprovalItem['state'], string>>>> = {
  question: { allowed: 'Answered', denied: 'Skipped' },
  plan: { allowed: 'Approved', denied: 'Sent back' },
}

export const outcomeOf = ({ event, state }: ApprovalItem) =>
  OUTCOMES[event.kind]?.[state] ?? state.charAt(0).toUpperCase() + state.slice(1)
