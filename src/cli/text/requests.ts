// How an open approval reads, and what a typed reply to it means.
import { hintOf } from '../../../lib/display/requests.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { asInput, asRecords, asText, isRecord, toolOf } from '../../../lib/tool-input.ts'
import type { ApprovalOption, EventOf, Question } from '../../client/index.ts'
import { indent, paragraph } from './items.ts'
import { wrap } from './layout.ts'
import { bold, cyan, dim, plain, yellow } from './style.ts'
import { callRows, describeCall, verbatim } from './tools.ts'

export type Request = EventOf<'approval_request'>

export function headingOf(request: Request) {
  const { question, label } = describeCall(toolOf(request), request.input, '')
  return (question ?? `Allow ${label}?`) + (request.parent ? ' (from a subagent)' : '')
}

export function questionsOf({ kind, input }: Request): Question[] {
  return (kind === 'question' ? asRecords(asInput(input).questions) : []).map((each) => ({
    question: asText(each.question),
    multiSelect: each.multiSelect === true,
    optional: each.optional === true,
    accepts: isRecord(each.accepts) ? (each.accepts as Question['accepts']) : undefined,
    options: asRecords(each.options).map(({ label, description, preview }) => ({
      label: asText(label),
      description: asText(description),
      preview: asText(preview),
    })),
  }))
}

export const headingRows = (text: string, width: number) => paragraph(text, width, yellow('?'), bold)

const reasonRows = ({ reason }: Request, width: number) => (reason ? paragraph(reason, width, yellow('!')) : [])

/** What a request says under its heading. That of a question is its reason alone. */
export const bodyRows = (request: Request, cwd: string, width: number) => [
  ...reasonRows(request, width),
  ...(request.kind === 'question' ? [] : indent(callRows(toolOf(request), request.input, cwd, width - 2))),
]

export const hintRows = (question: Question, width: number) =>
  hintOf(question) ? indent(wrap(dim(safeLine(hintOf(question))), width - 2)) : []

export const optionRows = (options: Question['options'], width: number, chosen: number[] = []) =>
  options.flatMap(({ label, description, preview }, index) => {
    const isChosen = chosen.includes(index + 1)
    const text = (isChosen ? cyan : plain)(safeLine(label)) + (description ? dim(` · ${safeLine(description)}`) : '')
    return [
      ...wrap(text, width, isChosen ? cyan(`› ${index + 1}  `) : `  ${dim(String(index + 1))}  `),
      ...(preview ? verbatim(preview, width - 5, '│').map((row) => `     ${row}`) : []),
    ]
  })

/** All of a request, for a script's user. */
export function requestRows(request: Request, cwd: string, width: number) {
  const questions = questionsOf(request)
  const body = bodyRows(request, cwd, width)
  if (questions.length === 0)
    return [...headingRows(headingOf(request), width), ...body, '', ...optionRows(request.options, width)]
  const asked = questions.flatMap((each) => [
    ...headingRows(each.question, width),
    ...hintRows(each, width),
    ...optionRows(each.options, width),
  ])
  return [...body, ...asked]
}

export const optionThat = ({ options }: Request, effect: ApprovalOption['effect']) =>
  options.find((option) => option.effect === effect)

/** The parts of a reply. Several choices are split by commas, or by spaces if all are numbers. */
export const partsOf = (reply: string, multiSelect = false) =>
  (multiSelect ? reply.split(/^[\d\s,]+$/.test(reply) ? /[\s,]/ : ',') : [reply])
    .map((part) => part.trim())
    .filter(Boolean)

/** The number that was typed, in any width of digits, as an input method may give it. */
export const numberIn = (part: string) => (/^\d+$/.test(part.normalize('NFKC')) ? Number(part.normalize('NFKC')) : NaN)

/** An option's number stands for its label. Anything else is the user's own words, but a dash leaves an optional question empty. */
export function replyTo({ options, multiSelect, optional }: Question, reply: string) {
  if (optional && reply.trim() === '-') return multiSelect ? [] : ''
  const labels = partsOf(reply, multiSelect).map((part) => options[numberIn(part) - 1]?.label ?? part)
  return multiSelect ? [...new Set(labels)] : (labels[0] ?? '')
}
