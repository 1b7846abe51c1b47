import { runInNewContext } from 'node:vm'
import type { CommandOf } from '../../schemas/commands.ts'
import type { Question, QuestionInput } from '../../schemas/controls.ts'
import type { ApprovalOption, EventOf, NewEvent, Stamp } from '../../schemas/events.ts'
import { describeRules, fitsRules, type ReplyTo } from '../../schemas/replies.ts'
import { Refusal } from '../../lib/refusal.ts'

/** As much of an open request as it takes to judge an answer. */
export interface OpenApproval {
  id: string
  pos: number
  options: Pick<ApprovalOption, 'id' | 'effect'>[]
  questions?: (Pick<Question, 'question' | 'optional'> & ReplyTo)[]
}

/** What ends an approval: the event to log, and what to add to its request. */
export interface Resolution {
  event: NewEvent<'approval_resolved'>
  amendment: { pos: number; fields: { stamp: Stamp } }
}

export function open({ id, pos, options, kind, input }: EventOf<'approval_request'>): OpenApproval {
  const questions = kind === 'question' ? (input as Partial<QuestionInput> | undefined)?.questions : undefined
  return {
    id,
    pos,
    options: options.map(({ id, effect }) => ({ id, effect })),
    questions: questions?.map(({ question, multiSelect, optional, accepts, options }) => ({
      question,
      multiSelect,
      optional,
      accepts,
      options: accepts && options.map(({ label }) => ({ label })),
    })),
  }
}

type Reply = Pick<CommandOf<'answer'>, 'optionId' | 'answers' | 'message'>

type Ending = Stamp & Pick<EventOf<'approval_resolved'>, 'outcome'>

const resolve = ({ id, pos }: OpenApproval, { ts, ...how }: Ending, reply?: Reply): Resolution => ({
  event: { type: 'approval_resolved', id, ...how, ...reply },
  amendment: { pos, fields: { stamp: { ...how, ts } } },
})

export const cancel = (approval: OpenApproval, ts: number) => resolve(approval, { outcome: 'cancelled', ts })

/** The refusal for an answer to an approval that is not open. */
export const notOpen = (wasOpen: boolean) =>
  wasOpen
    ? new Refusal(409, 'already_resolved', 'This approval has already been answered or cancelled.')
    : new Refusal(404, 'unknown_approval', 'This session has no approval with that id.')

const invalid = (message: string) => new Refusal(400, 'invalid_answer', message)

const PATTERN_MS = 100

/** The pattern is the agent's. One that is broken, or takes too long, is left for the agent to check. */
function matches(pattern: string, text: string) {
  try {
    return runInNewContext('new RegExp(pattern, "u").test(text)', { pattern, text }, { timeout: PATTERN_MS }) === true
  } catch {
    return true
  }
}

function checkReplies(questions: NonNullable<OpenApproval['questions']>, answers: CommandOf<'answer'>['answers'] = {}) {
  const unasked = new Set(Object.keys(answers))
  for (const [index, asked] of questions.entries()) {
    const { question, multiSelect, optional, accepts: { pattern } = {} } = asked
    const replies = Object.hasOwn(answers, question) ? [answers[question] ?? []].flat() : []
    unasked.delete(question)
    if (optional && !replies.join('').trim()) continue
    if (replies.length === 0 || replies.some((reply) => !reply.trim())) {
      throw invalid(`Question ${index + 1} has no reply. \`answers\` needs one under the text of each question.`)
    }
    if (replies.length > 1 && !multiSelect) throw invalid(`Question ${index + 1} takes only one reply.`)
    if (!fitsRules(asked, replies) || (pattern && !multiSelect && !matches(pattern, replies[0]!))) {
      throw invalid(`Question ${index + 1} takes ${describeRules(asked)}.`)
    }
  }
  if (unasked.size > 0) throw invalid('`answers` has a reply to a question that was not asked.')
}

export function answer(approval: OpenApproval, command: CommandOf<'answer'>, by: string, ts: number): Resolution {
  const { optionId, answers, message } = command
  const option = approval.options.find(({ id }) => id === optionId)
  if (!option) throw invalid("`optionId` must be the id of one of the approval's `options`.")
  const outcome = option.effect === 'deny' ? 'denied' : 'allowed'
  if (outcome === 'allowed' && approval.questions) checkReplies(approval.questions, answers)
  return resolve(approval, { outcome, by, ts }, { optionId, answers, message })
}
