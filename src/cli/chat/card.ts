import type { ApprovalItem, CommandOf, EventOf } from '../../client/index.ts'
import { count } from '../../display/format.ts'
import { aside } from '../text/items.ts'
import { bodyRows, headingRows, numberIn, optionRows, optionThat, partsOf, replyTo } from '../text/requests.ts'
import { headingOf, questionsOf } from '../text/tools.ts'
import { Editor } from './editor.ts'

type Request = EventOf<'approval_request'>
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

  /** A question's own options are followed by the way to skip it. */
  get #options() {
    const { event } = this.item
    const skip = optionThat(event, 'deny')
    return this.#question ? [...this.#question.options, ...(skip ? [skip] : [])] : event.options
  }

  get #numbers() {
    return partsOf(this.editor.text, this.#question?.multiSelect).map(numberIn)
  }

  get placeholder() {
    if (this.#question?.multiSelect) return 'Numbers, such as 1, 3, or your own words'
    if (this.#question) return 'A number, or your own words'
    return `A number, or ${this.item.event.kind === 'plan' ? 'what should change' : 'why not'}`
  }

  /** What Enter would do with words, which is not plain to see. */
  get consequence() {
    const words = this.editor.text.trim() && Number.isNaN(this.#numbers[0]) && !this.#question
    return words
      ? `Enter ${this.item.event.kind === 'plan' ? 'sends the plan back' : 'denies it'}, with these words`
      : ''
  }

  /** The arrows type the number of the next option. */
  step(by: number) {
    const total = this.#options.length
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
      const option = Number.isNaN(number) ? deny : event.options[number - 1]
      if (!option) throw new Error(`Choose a number from 1 to ${event.options.length}.`)
      return { optionId: option.id, message: Number.isNaN(number) ? text : undefined }
    }
    if (deny && this.#numbers.includes(this.#options.length)) return { optionId: deny.id }
    const answers: [string, string | string[]][] = [...this.#answers, [question.question, replyTo(question, text)]]
    if (answers.length === questionsOf(event).length)
      return { optionId: optionThat(event, 'allow_once')?.id ?? '', answers: Object.fromEntries(answers) }
    this.#answers = answers
    this.editor.text = ''
    return undefined
  }

  /** What does not fit `height` is `finished`: printed whole, once, above the rest. */
  render(cwd: string, width: number, height: number): { finished: string[]; rows: string[] } {
    const request = this.item.event
    const [question, step] = [this.#question, this.#answers.length]
    if (request.full) return { finished: [], rows: aside('Fetching the whole request…', width) }
    if (this.#body?.request !== request || this.#body.width !== width)
      this.#body = { request, width, rows: question ? [] : bodyRows(request, cwd, width) }
    const total = questionsOf(request).length
    const title = question ? question.question + (total > 1 ? ` (${step + 1} of ${total})` : '') : headingOf(request)
    const heading = headingRows(title, width)
    const options = optionRows(this.#options, width, this.#numbers)
    const body = this.#body.rows
    const wasPrinted = this.#printed?.request === request && this.#printed.step === step
    if (!wasPrinted && heading.length + body.length + options.length < height)
      return { finished: [], rows: [...heading, ...body, ...(question ? [] : ['']), ...options] }

    this.#printed = { request, step }
    const reminder = question ? [] : aside(`All ${count(body.length, 'line')} of it are above.`, width)
    const rows = [...heading, ...reminder, ...options]
    return { finished: wasPrinted ? [] : ['', ...heading, ...body, ...(rows.length > height ? options : [])], rows }
  }
}
