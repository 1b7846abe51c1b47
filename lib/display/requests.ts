import type { EventOf, Question } from '../../schemas/index.ts'
import { describeRules } from '../../schemas/replies.ts'

/** Starts the id of a worktree's set-up command, and of the card for its failure. */
export const SETUP_PREFIX = 'setup:'
export const isSetup = ({ id }: { id: string }) => id.startsWith(SETUP_PREFIX)

/** Words that go with a refusal reach nobody if the request is a question, or comes from an MCP server. */
export const takesDenialReason = ({ id, kind, name }: EventOf<'approval_request'>) =>
  !isSetup({ id }) && kind !== 'question' && name !== 'OpenAddress' && name !== 'Confirm'

/** What a form's field takes, where that is not plain to see. */
export function hintOf(question: Question) {
  const rules = describeRules(question)
  const plain = rules === 'text' || /^(one|any) of/.test(rules)
  return [question.optional && 'Optional', !plain && `Takes ${rules}`].filter(Boolean).join(' · ')
}

const OUTCOMES: Partial<Record<string, Record<string, string>>> = {
  question: { allowed: 'Answered', denied: 'Skipped' },
  setup: { allowed: 'Retried', denied: 'Not retried' },
  plan: { allowed: 'Approved', denied: 'Sent back' },
}

export const outcomeOf = ({ event, state }: { event: EventOf<'approval_request'>; state: string }) =>
  OUTCOMES[isSetup(event) ? 'setup' : event.kind]?.[state] ?? state.charAt(0).toUpperCase() + state.slice(1)
