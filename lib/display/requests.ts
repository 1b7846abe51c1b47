import type { EventOf, Question } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'
import { humanize } from './format.ts'

/** Starts the id of a worktree's set-up command, and of the card for its failure. */
export const SETUP_PREFIX = 'setup:'
export const isSetup = ({ id }: { id: string }) => id.startsWith(SETUP_PREFIX)

/** Words that go with a refusal reach nobody if the request is a question, or comes from an MCP server. */
export const takesDenialReason = ({ id, kind, name }: EventOf<'approval_request'>) =>
  !isSetup({ id }) && kind !== 'question' && name !== 'OpenAddress' && name !== 'Confirm'

type Rules = NonNullable<Question['accepts']>

function kindOf({ type, format = '' }: Rules) {
  if (type === 'integer') return t('a whole number')
  if (type === 'number') return t('a number')
  const formats: Partial<Record<string, string>> = {
    email: t('an email address'),
    uri: t('a full address, such as https://example.com'),
    date: t('a date, such as 2030-12-31'),
    'date-time': t('a date and time, such as 2030-12-31T09:30:00Z'),
  }
  return Object.hasOwn(formats, format) ? formats[format] : undefined
}

function rangeOf({ min, max }: Rules) {
  if (min !== undefined && max !== undefined) return t('{min} to {max}', { min, max })
  if (min !== undefined) return t('at least {min}', { min })
  return max === undefined ? undefined : t('at most {max}', { max })
}

function rulesOf({ accepts, multiSelect }: Question) {
  if (!accepts) return undefined
  const { type, pattern } = accepts
  const [kind, range] = [kindOf(accepts), rangeOf(accepts)]
  if (type === 'option') return multiSelect && range && t('Takes {range} of its options', { range })
  if (!kind && !range && !pattern) return undefined
  const limits =
    range &&
    (multiSelect ? t('{range} replies', { range }) : type === 'text' ? t('{range} characters', { range }) : range)
  const rules = [kind ?? t('text'), limits, pattern && t('matching {pattern}', { pattern })]
  return t('Takes {rules}', { rules: rules.filter(Boolean).join(', ') })
}

/** What a form's field takes, where that is not plain to see. */
export const hintOf = (question: Question) =>
  [question.optional && t('Optional'), rulesOf(question)].filter(Boolean).join(' · ')

const outcomes = (): Partial<Record<string, Record<string, string>>> => ({
  question: { allowed: t('Answered'), denied: t('Skipped') },
  setup: { allowed: t('Retried'), denied: t('Not retried') },
  plan: { allowed: t('Approved'), denied: t('Sent back') },
})

const states = (): Partial<Record<string, string>> => ({
  allowed: t('Allowed'),
  denied: t('Denied'),
  cancelled: t('Cancelled'),
  pending: t('Pending'),
})

export const outcomeOf = ({ event, state }: { event: EventOf<'approval_request'>; state: string }) =>
  outcomes()[isSetup(event) ? 'setup' : event.kind]?.[state] ?? states()[state] ?? humanize(state)

/** What the user said beyond yes or no: the rule that they granted, their answers, and their reason. */
export function repliesOf(options: EventOf<'approval_request'>['options'], resolution?: EventOf<'approval_resolved'>) {
  const { optionId, answers = {}, message } = resolution ?? {}
  const rule = options.find(({ id, effect }) => id === optionId && effect === 'allow_always')?.label
  const given = Object.entries(answers).map(([question, reply]) => `${question} → ${[reply].flat().join(', ')}`)
  return [rule, ...given, message].flatMap((line) => line || [])
}
