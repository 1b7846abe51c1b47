import { count } from '../../../lib/display/format.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { ApprovalOption } from '../../client/index.ts'
import { openLive } from '../history.ts'
import { note, print, printJson, screenWidth } from '../output.ts'
import { numberIn, optionThat, questionsOf, replyTo, requestRows, type Request } from '../text/requests.ts'
import { shortId } from '../text/sessions.ts'
import { dim } from '../text/style.ts'
import type { Verb } from './run.ts'
import { commandNow } from './send.ts'
import { awaitTurn, type WaitOptions } from './wait.ts'

interface Options extends WaitOptions {
  request?: string
  message?: string
}

const EFFECTS = new Map<string, ApprovalOption['effect']>([
  ['allow', 'allow_once'],
  ['always', 'allow_always'],
  ['deny', 'deny'],
])

function decide(request: Request, replies: string[]) {
  const questions = questionsOf(request)
  const [word = ''] = replies
  if (questions.length > 0 && replies.join() !== 'deny') {
    if (replies.length !== questions.length || replies.join() === 'allow')
      throw new Error(
        `The agent asks ${count(questions.length, 'question')}. Give one reply to each, in quotes${questions.some(({ optional }) => optional) ? ' ("-" leaves an optional one empty)' : ''}, or "deny" to skip.`,
      )
    const answers = questions.map((question, at) => [question.question, replyTo(question, replies[at]!)] as const)
    return { optionId: optionThat(request, 'allow_once')?.id ?? '', answers: Object.fromEntries(answers) }
  }
  const effect = EFFECTS.get(word)
  const option = effect
    ? optionThat(request, effect)
    : (request.options[numberIn(word) - 1] ?? request.options.find(({ id }) => id === word))
  if (option && replies.length === 1) return { optionId: option.id }
  const words = [...EFFECTS].flatMap(([name, each]) => (optionThat(request, each) ? name : []))
  throw new Error(
    `Answer with ${words.join(', ')} or a number from 1 to ${request.options.length}. A reason goes in --message.`,
  )
}

export const answer: Verb<Options> = async (machines, [prefix = '', ...replies], options) => {
  const found = await machines.find(prefix)
  const { machine, session } = found
  const chat = await openLive(found)
  const { approvals, head } = chat.view
  const meant = approvals.filter(({ event }) => event.id.startsWith(options.request ?? ''))
  const exact = meant.filter(({ event }) => event.id === options.request)
  const open = await machine.use(() =>
    Promise.all((exact[0] ? exact : meant).map(({ event }) => chat.loadWhole(event))),
  )
  chat.close()
  const none = options.request
    ? `No open request has the id "${options.request}". It may have been answered elsewhere.`
    : 'Nothing waits for an answer in this session.'

  if (replies.length === 0) {
    if (options.json) return printJson({ approvals: open })
    if (open.length === 0) return note(none)
    const blocks = open.map((each) => [
      '',
      dim(`Request ${safeLine(each.id)}`),
      ...requestRows(each, session.cwd, screenWidth()),
    ])
    return print(blocks.flat().slice(1))
  }
  const [request, other] = open
  if (!request) throw new Error(none)
  if (other)
    throw new Error(
      `${open.length} requests are open. Name one with --request; \`holdfast answer ${shortId(session)}\` shows them.`,
    )
  const decision = decide(request, replies)
  await commandNow(found, { type: 'answer', approvalId: request.id, ...decision, message: options.message })
  if (options.wait) return awaitTurn(found, { from: head }, options)
  if (options.json) printJson({ sessionId: session.id, approvalId: request.id, ...decision })
}
