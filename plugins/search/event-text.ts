// Only the index's thread loads this, and with it the Markdown parser.
import { stripVTControlCharacters } from 'node:util'
import { hasMarks, isMarkdown } from '../../lib/markdown/detect.ts'
import { shownText } from '../../lib/markdown/shown-text.ts'
import { asInput } from '../../lib/tool-input.ts'
import type { EventOf, LoggedEvent } from '../../schemas/events.ts'
import { tidy } from './text.ts'

/** Every text and number inside a value, in order. It does not recurse, since an input can have any depth. */
function valuesIn(value: unknown): string[] {
  const values: string[] = []
  for (const rest = [value]; rest.length > 0;) {
    const next = rest.pop()
    if (typeof next === 'string' || typeof next === 'number') values.push(String(next))
    else if (next && typeof next === 'object') for (const inner of Object.values(next).reverse()) rest.push(inner)
  }
  return values
}

/** The fields that can be searched: what people and agents wrote, and no ids. Attachments are found by name. */
const SEARCHED: { [Type in LoggedEvent['type']]: (keyof EventOf<Type>)[] } = {
  session_init: ['cwd'],
  message_queued: ['text'],
  user_message: ['text'],
  message_cancelled: [],
  turn_start: [],
  assistant_text: ['text'],
  thinking: ['text'],
  retracted: [],
  tool_call: ['input'],
  tool_result: ['output'],
  approval_request: ['input'],
  approval_resolved: [],
  turn_end: [],
  rewound: [],
  notice: ['text'],
}

/** Parsing takes many times a text's size in memory, so a longer one is indexed as it was written. */
const MAX_PARSED = 1_000_000
/** The field of a tool's input that the app shows as Markdown. */
const PROSE_INPUTS = new Map([
  ['ExitPlanMode', 'plan'],
  ['Task', 'prompt'],
  ['Agent', 'prompt'],
])

const asShown = (markdown: unknown) =>
  typeof markdown === 'string' && markdown.length <= MAX_PARSED && hasMarks(markdown)
    ? shownText(stripVTControlCharacters(markdown))
    : markdown

function fieldsOf(event: LoggedEvent): unknown {
  const { type } = event
  if (type === 'assistant_text' || type === 'thinking' || (type === 'notice' && isMarkdown(event.text)))
    return asShown(event.text)
  if (type === 'tool_call' || type === 'approval_request') {
    const [input, prose] = [asInput(event.input), PROSE_INPUTS.get(event.name)]
    if (prose && prose in input) return { ...input, [prose]: asShown(input[prose]) }
  }
  return (SEARCHED[type] ?? []).map((field) => (event as Record<string, unknown>)[field])
}

/** An event's text as the app shows it. */
export function textOf(event: LoggedEvent): string {
  const fields = fieldsOf(event)
  const names = 'attachments' in event ? event.attachments?.map(({ name }) => name) : []
  return tidy(stripVTControlCharacters(valuesIn([fields, names]).join(' ')))
}
