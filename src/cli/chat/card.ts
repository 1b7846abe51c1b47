import { count } from '../../../lib/display/format.ts'
import { takesDenialReason } from '../../../lib/display/requests.ts'
import { describeRules, fitsRules } from '../../../schemas/replies.ts'
import type { ApprovalItem, CommandOf } from '../../client/index.ts'
import { aside } from '../text/items.ts'
import {
  bodyRows,
  headingOf,
  headingRows,
  hintRows,
  numberIn,
  optionRows,
  optionThat,
  partsOf,
  questionsOf,
  replyTo,
  type Request,
} from '../text/requests.ts'
import { Editor } from './editor.ts'

export type Decision = Pick<CommandOf<'answer'>, 'optionId' | 'answers' | 'message'>

/** An open approval, and the reply that is being typed to it. Nothing is chosen at first, so a stray Enter is harmless. */
export class Card {
  readonly editor = new Editor()
  item: ApprovalItem
  #answers: [string, string | string[]][] = []
  #body: { request: Request; width: number; rows: string[] } | undefined
  /** The step whose text was too tall for the screen, and has gone into the scrollback. */
  #printed: { request: Request; step: number } | undefined

  constructor(item: ApprovalItem) {
    this.item = item
  }

  get #question() {
    return questionsOf(this.item.event)[this.#answers.length]
  }

  /** A question's own options are followed by the way to skip it. With none, a number is a reply, and "deny" skips. */
  get #options() {
    const { event } = this.item
    const skip = optionThat(event, 'deny')
    const own = this.#question?.options
    return own ? [...own, ...(skip && own.length > 0 ? [skip] : [])] : event.options
  }

  get #numbers() {
    return partsOf(this.editor.text, this.#question?.multiSelect).map(numberIn)
  }

  get placeholder() {
    const { event } = this.item
    if (!this.#question && !takesDenialReason(event)) return 'A number'
    if (!this.#question) return `A number, or ${event.kind === 'plan' ? 'what should change' : 'why not'}`
    const { options, multiSelect, optional, accepts } = this.#question
    const numbered = [
      multiSelect ? 'Numbers, such as 1, 3' : 'A number',
      accepts?.type !== 'option' && 'your own words',
    ]
    const ways = options.length > 0 ? numbered : ['Your answer', '"deny" to decline']
    return [...ways, optional && '- for none'].filter(Boolean).join(', or ')
  }

  /** What Enter would do with words, which is not plain to see. */
  get consequence() {
    const words = this.editor.text.trim() && Number.isNaN(this.#numbers[0]) && takesDenialReason(this.item.event)
    return words
      ? `Enter ${this.item.event.kind === 'plan' ? 'sends the plan back' : 'denies it'}, with these words`
      : ''
  }

  /** The arrows type the number of the next option. */
  step(by: number) {
    const total = this.#options.length
    if (total === 0) return
    const kept = this.#question?.multiSelect ? (/^.*[, ]/.exec(this.editor.text)?.[0] ?? '') : ''
    const now = this.editor.text.slice(kept.length)
    if (now.trim() && Number.isNaN(numberIn(now.trim()))) return
    this.editor.text =
      kept + String(now.trim() ? ((numberIn(now.trim()) - 1 + by + total) % total) + 1 : by > 0 ? 1 : total)
  }

  /** Takes what was typed. There is a decision once nothing more is to be asked. */
  submit(): Decision | undefined {
    const { event } = this.item
    const [question, text, [number = NaN]] = [this.#question, this.editor.text.trim(), this.#numbers]
    const deny = optionThat(event, 'deny')
    if (partsOf(text, question?.multiSelect).length === 0) return undefined
    if (!question) {
      const option = Number.isNaN(number) && takesDenialReason(event) ? deny : event.options[number - 1]
      if (!option) throw new Error(`Choose a number from 1 to ${event.options.length}.`)
      return { optionId: option.id, message: Number.isNaN(number) ? text : undefined }
    }
    const skips = question.options.length > 0 ? this.#numbers.includes(this.#options.length) : text === 'deny'
    if (deny && skips) return { optionId: deny.id }
    const reply = replyTo(question, text)
    if (reply.length > 0 && !fitsRules(question, [reply].flat()))
      throw new Error(`This takes ${describeRules(question)}.`)
    this.#answers.push([question.question, reply])
    // If the server refuses them, the questions start again.
    if (!this.#question)
      return {
        optionId: optionThat(event, 'allow_once')?.id ?? '',
        answers: Object.fromEntries(this.#answers.splice(0)),
      }
    this.editor.text = ''
    return undefined
  }

  /** What does not fit `height` is `finished`: printed whole, once, above the rest. */
  render(cwd: string, width: number, height: number): { finished: string[]; rows: string[] } {
    const request = this.item.event
    const [question, step] = [this.#question, this.#answers.length]
    if (request.full) return { finished: [], rows: aside('Fetching the whole request…', width) }
    if (this.#body?.request !== request || this.#body.width !== width)
      this.#body = { request, width, rows: bodyRows(request, cwd, width) }
    const total = questionsOf(request).length
    const title = question ? question.question + (total > 1 ? ` (${step + 1} of ${total})` : '') : headingOf(request)
    const heading = [...headingRows(title, width), ...(question ? hintRows(question, width) : [])]
    const options = optionRows(this.#options, width, this.#numbers)
    const body = this.#body.rows
    const wasPrinted = this.#printed?.request === request && this.#printed.step === step
    if (!wasPrinted && heading.length + body.length + options.length < height)
      return { finished: [], rows: [...heading, ...body, ...(question ? [] : ['']), ...options] }

    this.#printed = { request, step }
    const reminder = question ? [] : aside(`All ${count(body.length, 'line')} of it are above.`, width)
    const brief = optionRows(
      this.#options.map((option) => ({ ...option, preview: undefined })),
      width,
      this.#numbers,
    )
    const rows = [...heading, ...reminder, ...brief]
    const printsOptions = rows.length > height || brief.length < options.length
    return { finished: wasPrinted ? [] : ['', ...heading, ...body, ...(printsOptions ? options : [])], rows }
  }
}
