// What a question takes as its reply. The server refuses any other, and clients can say so before they send it.
import type { Question } from './controls.ts'

export type ReplyRules = NonNullable<Question['accepts']>

const isDate = (text: string) => /^\d{4}-\d\d-\d\d$/.test(text) && !!new Date(text).toJSON()?.startsWith(text)
const TIME = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i

const FORMATS = new Map<string | undefined, { name: string; test(text: string): boolean }>([
  ['email', { name: 'an email address', test: (text) => /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/.test(text) }],
  [
    'uri',
    { name: 'a full address, such as https://example.com', test: (text) => /^[a-z][a-z\d+.-]*:\S+$/i.test(text) },
  ],
  ['date', { name: 'a date, such as 2030-12-31', test: isDate }],
  [
    'date-time',
    {
      name: 'a date and time, such as 2030-12-31T09:30:00Z',
      test: (text) => isDate(text.slice(0, 10)) && TIME.test(text.slice(10)),
    },
  ],
])

function range({ min, max }: ReplyRules) {
  if (min !== undefined && max !== undefined) return `${min} to ${max}`
  if (min !== undefined) return `at least ${min}`
  return max === undefined ? '' : `at most ${max}`
}

/** In words that can follow "takes". */
export function describeRules({ accepts, multiSelect }: Pick<Question, 'accepts' | 'multiSelect'>) {
  if (!accepts) return 'text'
  const { type, format, pattern } = accepts
  const limits = range(accepts)
  if (type === 'option') return `${multiSelect ? limits || 'any' : 'one'} of its options`
  const text = FORMATS.get(format)?.name ?? 'text'
  const what = type === 'integer' ? 'a whole number' : type === 'number' ? 'a number' : text
  const unit = multiSelect ? ' replies' : type === 'text' ? ' characters' : ''
  return [what, limits && limits + unit, pattern && `matching ${pattern}`].filter(Boolean).join(', ')
}

export type ReplyTo = Pick<Question, 'accepts' | 'multiSelect'> & { options?: { label: string }[] }

/** Checks all but `pattern`, which is unsafe to run without a time limit. */
export function fitsRules({ accepts, multiSelect, options = [] }: ReplyTo, replies: string[]) {
  if (!accepts) return true
  const { type, format, min = -Infinity, max = Infinity } = accepts
  const within = (size: number) => multiSelect || (size >= min && size <= max)
  if (multiSelect && (replies.length < min || replies.length > max)) return false
  return replies.every((reply) => {
    if (type === 'option') return options.some(({ label }) => label === reply)
    if (type === 'text') return within(Array.from(reply).length) && (FORMATS.get(format)?.test(reply) ?? true)
    const number = Number(reply.normalize('NFKC'))
    return (type === 'integer' ? Number.isSafeInteger(number) : Number.isFinite(number)) && within(number)
  })
}
