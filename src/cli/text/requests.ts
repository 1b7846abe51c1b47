// How an open approval reads, and what a typed reply to it means.
import type { ApprovalOption, EventOf, Question } from '../../client/index.ts'
import { toolOf } from '../../display/requests.ts'
import { indent, paragraph } from './items.ts'
import { wrap } from './layout.ts'
import { safeLine } from './safe.ts'
import { bold, cyan, dim, plain, yellow } from './style.ts'
import { callRows, headingOf } from './tools.ts'

type Request = EventOf<'approval_request'>

export const headingRows = (text: string, width: number) => paragraph(text, width, yellow('?'), bold)

export const bodyRows = (request: Request, cwd: string, width: number) =>
  indent(callRows(toolOf(request), request.input, cwd, width - 2))

export const optionRows = (options: Question['options'], width: number, chosen: number[] = []) =>
  options.flatMap(({ label, description }, index) => {
    const isChosen = chosen.includes(index + 1)
    const text = (isChosen ? cyan : plain)(safeLine(label)) + (description ? dim(` · ${safeLine(description)}`) : '')
    return wrap(text, width, isChosen ? cyan(`› ${index + 1}  `) : `  ${dim(String(index + 1))}  `)
  })

/** All of a request, for a script's user. */
export function requestRows(request: Request, questions: Question[], cwd: string, width: number) {
  if (questions.length > 0)
    return questions.flatMap(({ question, options }) => [
      ...headingRows(question, width),
      ...optionRows(options, width),
    ])
  const heading = headingRows(headingOf(request), width)
  return [...heading, ...bodyRows(request, cwd, width), '', ...optionRows(request.options, width)]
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

/** An option's number stands for its label. Anything else is the user's own words. */
export function replyTo({ options, multiSelect }: Question, reply: string) {
  const labels = partsOf(reply, multiSelect).map((part) => options[numberIn(part) - 1]?.label ?? part)
  return multiSelect ? [...new Set(labels)] : (labels[0] ?? '')
}
