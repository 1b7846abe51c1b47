// Folds a conversation's turns: which items are drawn, and the line that stands for the rest.
import { asInput } from '../../../lib/tool-input.ts'
import { addressesUser, isNotable, isPrompt, saysRefused, timeOf } from '../../../lib/turns.ts'
import type { EventOf, Gap, Item, ToolItem } from '../../client/index.ts'

/** So many of a running turn's steps are shown. */
const LATEST_STEPS = 5

export interface StepsRow {
  kind: 'steps'
  key: string
  /** Just before the first thing that it folds, so not a whole number. */
  pos: number
  open: boolean
  /** Missing until both ends of the turn are loaded. `ms` is missing while it runs. */
  total?: { steps: number; failed: number; ms?: number }
}

export type Row = Item | StepsRow | (Gap & { kind: 'gap'; key: string; pos: number })

export const isItem = (row?: Row): row is Item => !!row && row.kind !== 'steps' && row.kind !== 'gap'

interface Folding {
  gaps: Gap[]
  truncated: boolean
  hasNewer: boolean
  /** Lines that the reader opened or closed, by a position in their turn. The last choice holds. */
  choices: [pos: number, open: boolean][]
  /** The turn that would hide the item at this position is open. */
  reveal?: number
  /** From here to the end of its turn nothing folds, since the reader is looking at it. */
  keepFrom?: number
  /** The current to-do list, which a running turn keeps in sight. */
  todos?: Item
  /** The descriptions of the background tasks. A call that started one stays in sight until that ends. */
  tasks: unknown[]
}

const eventOf = (item: Item) => (item.kind === 'tool' ? (item.call ?? item.result) : item.event)
const isOwn = (item: Item) => eventOf(item)?.parent === undefined
const isStep = (item: Item): item is ToolItem => item.kind === 'tool' && isOwn(item)
const isText = (item: Item): item is Item & { kind: 'assistant_text' } => item.kind === 'assistant_text' && isOwn(item)

/** The last that the agent said, back to the step before it. */
function answerOf(turn: Item[]) {
  const last = turn.findLastIndex(isText)
  return turn.slice(turn.findLastIndex((item, index) => index < last && isStep(item)) + 1).filter(isText)
}

/** The ids of the calls that the user did not let run. */
function refusedIn(turn: Item[]) {
  return new Set(
    turn.map((item) => {
      if (item.kind === 'approval') return item.state !== 'allowed' && item.event.callId
      return item.kind === 'tool' && saysRefused(item.result) && item.id
    }),
  )
}

/** A notice that stops mattering once the work has gone on. */
const isPassing = ({ level, code }: EventOf<'notice'>) =>
  code === 'retrying' || (level === 'info' && !/refusal|git_action/.test(code))

/**
 * `answers` has each turn's answer by its end's `pos`, unless that is shortened. `latest` is where the shown steps of
 * the running turn begin. `narration` is what the agent said between its steps.
 */
export function foldTurns(
  items: Item[],
  { gaps, truncated, hasNewer, choices, reveal, keepFrom, todos, tasks }: Folding,
) {
  const rows: Row[] = []
  const answers = new Map<number, string>()
  const narration = new Set<Row>()
  let latest: number | undefined
  let turn: Item[] = []
  /** Where the turn at hand began. It is 0 while that is not loaded. */
  let start = truncated ? 0 : 1
  let nextGap = 0

  function close(until: number) {
    const missing: Gap[] = []
    for (let gap; (gap = gaps[nextGap]) && gap.from < until; nextGap++) if (gap.from > start) missing.push(gap)
    const [first] = turn
    const last = turn.at(-1)
    const end = last?.kind === 'turn_end' ? last.event : undefined
    const answer = answerOf(turn)
    if (end && !answer.some(({ event }) => event.full))
      answers.set(end.pos, answer.map(({ event }) => event.text).join('\n\n'))

    const from = start || Math.min(first?.pos ?? until, missing[0]?.from ?? until) - 1
    const within = (pos = -1) => pos >= from && pos < until
    const steps = turn.filter(isStep)
    const refused = refusedIn(turn)
    const running = until === Infinity
    let shownFrom = Infinity
    if (running) shownFrom = Math.max(steps.at(-LATEST_STEPS - 1)?.pos ?? from, missing.at(-1)?.to ?? from) + 1
    if (running && steps.length > 0) latest = shownFrom
    if (within(keepFrom)) shownFrom = Math.min(shownFrom, keepFrom!)
    const workFrom = Math.min(steps[0]?.pos ?? until, missing[0]?.from ?? until)
    const workTo = Math.max(steps.at(-1)?.pos ?? 0, missing.at(-1)?.to ?? 0)
    for (const item of turn)
      if (isText(item) && item.pos < workTo && (running || !answer.includes(item))) narration.add(item)

    function folds(item: Item) {
      if (item.pos >= shownFrom || (running && item === todos)) return false
      if (item.kind === 'tool')
        return (
          !addressesUser(item.name) && !refused.has(item.id) && !tasks.includes(asInput(item.call?.input).description)
        )
      if (item.kind === 'approval') return !isNotable(item.event, item.state)
      if (item.kind === 'notice') return isPassing(item.event) && item.pos > workFrom && item.pos < workTo
      if (item.kind === 'assistant_text') return running || !answer.includes(item)
      return item.kind === 'thinking'
    }
    const hidden = new Set(missing.length > 0 || turn.some(({ kind }) => kind === 'tool') ? turn.filter(folds) : [])
    const all: Row[] = [...turn]
    if (hidden.size > 0 || missing.length > 0) {
      const sum = (field: 'steps' | 'failed') => missing.reduce((count, gap) => count + gap[field], 0)
      const prompt = turn.find((item) => isPrompt(eventOf(item)))
      const began = prompt ?? turn.find(({ kind }) => kind !== 'notice')
      const since =
        !prompt && missing[0] && missing[0].from < (began?.pos ?? until)
          ? missing[0].since
          : began && timeOf(eventOf(began)!)
      const pos = Math.min([...hidden][0]?.pos ?? until, missing[0]?.from ?? until) - 0.5
      const open = choices.findLast(([at]) => within(at))?.[1] ?? [...hidden].some((item) => item.pos === reveal)
      const total = {
        steps: sum('steps') + steps.filter(({ call }) => call).length,
        failed: sum('failed') + steps.filter(({ state, id }) => state === 'failed' && !refused.has(id)).length,
        ms: end && since ? timeOf(end) - since : undefined,
      }
      const known = start > 0 && !(running && hasNewer)
      all.push({ kind: 'steps', key: `steps:${start}`, pos, open, total: known ? total : undefined })
      if (open) {
        hidden.clear()
        for (const gap of missing) all.push({ ...gap, kind: 'gap', key: `gap:${gap.from}-${gap.to}`, pos: gap.from })
      }
      all.sort((a, b) => a.pos - b.pos)
    }
    for (const row of all) if (!hidden.has(row as Item)) rows.push(row)
    turn = []
  }

  for (const item of items) {
    if (item.kind === 'rewound') {
      // The gaps in what it abandoned are its own.
      close(item.children.length > 0 ? item.to : item.pos)
      rows.push(item)
      start = item.pos
      continue
    }
    if (isPrompt(eventOf(item))) {
      close(item.pos)
      start = item.pos
    }
    turn.push(item)
    if (item.kind !== 'turn_end') continue
    close(item.pos)
    start = item.pos
  }
  close(Infinity)
  return { rows, answers, latest, narration }
}
