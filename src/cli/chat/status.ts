// The rows around the message box: what is going on, what waits, and what the keys do.
import { delayOf } from '../../../lib/display/commands.ts'
import { count } from '../../../lib/display/format.ts'
import { limitLine } from '../../../lib/display/limit.ts'
import { dueAt, sendsAt } from '../../../lib/display/queue.ts'
import { contextShare, cost } from '../../../lib/display/session.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { ConversationView, EventOf, Item, OutgoingMessage, ToolItem } from '../../client/index.ts'
import type { Machine } from '../machines/machine.ts'
import { aside, paragraph, toolLine, type Page } from '../text/items.ts'
import { clip } from '../text/layout.ts'
import { cyan, dim, red, yellow } from '../text/style.ts'

export const SPINNER_MS = 120
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const MOST_LISTED = 4
/** Calls that still run are among the newest items. */
const LOOK_BACK = 50

const isRunningCall = (item: Item): item is ToolItem => item.kind === 'tool' && item.state === 'running'
export const isBusy = (view: ConversationView) => view.live && view.running && view.approvals.length === 0

export function activityRows(view: ConversationView, page: Page) {
  if (!isBusy(view)) return []
  const calls = view.items.slice(-LOOK_BACK).filter(isRunningCall).slice(-MOST_LISTED)
  const thinks = view.drafts.some(({ kind, parent }) => kind === 'thinking' && !parent)
  const doing = view.stopping
    ? 'Stopping'
    : view.session?.status === 'starting'
      ? 'Starting'
      : thinks
        ? 'Thinking'
        : 'Working'
  const spinner = SPINNER.charAt(Math.floor(Date.now() / SPINNER_MS) % SPINNER.length)
  return [...calls.map((call) => toolLine(call, page)), `${cyan(spinner)} ${dim(doing)}`]
}

function outboxLabel({ state, cancelling, blocked }: OutgoingMessage, live: boolean) {
  if (cancelling) return dim('Cancelling:')
  if (state === 'refused') return red('Refused:')
  return live && !blocked ? dim('Sending:') : yellow('Unsent:')
}

export function waitingRows({ queue, outbox, session, live }: ConversationView, width: number) {
  const row = (label: string, text: string) => clip(`  ${label} ${dim(safeLine(text.slice(0, 1000)))}`, width)
  function queued(event: EventOf<'message_queued'>) {
    const at = dueAt(event, session)
    if (at) return dim(`${sendsAt(at)}:`)
    return session?.queueHeld ? yellow('Paused:') : dim(event.delivery === 'steer' ? 'Steering:' : 'Queued:')
  }
  const rows = [
    ...queue.map(({ event, cancelling }) => row(cancelling ? dim('Cancelling:') : queued(event), event.text)),
    ...(session?.waiting ?? [])
      .filter(({ id, type }) => type === 'send' && !outbox.some((message) => message.id === id))
      .map(({ text = '', at = 0 }) => {
        const waits = `Waits for ${safeLine(session!.machine)}`
        return row(yellow(at > Date.now() ? `${waits}. ${sendsAt(at)}:` : `${waits}:`), text)
      }),
    ...outbox.map((message) => row(outboxLabel(message, live), message.command.text)),
  ]
  const earlier = rows.length > MOST_LISTED ? aside(`${rows.length - MOST_LISTED} more, and then`, width) : []
  return [...earlier, ...rows.slice(-MOST_LISTED)]
}

export function troubleRows(view: ConversationView, machine: Machine, width: number) {
  const { connection, problem, session, outbox, commands, live } = view
  const refusal = outbox.findLast((message) => message.problem && !message.cancelling)?.problem
  const troubles = [
    connection === 'offline' && `${machine.explain(problem)} What you send waits here.`,
    refusal && `${refusal.message} /retry sends it again; /cancel takes the last message back.`,
    ...commands.map((entry) => (!live || entry.problem) && delayOf(entry)),
    outbox.some(({ unsaved }) => unsaved) && 'The outbox cannot be saved. Stay attached until it is sent.',
    session?.problem?.code !== 'machine_away' && session?.problem?.message,
    session?.openInTerminal &&
      'Another program has this session open. To write here, use `holdfast take-over` or `holdfast fork`.',
  ]
  return troubles.flatMap((trouble) => (trouble ? paragraph(trouble, width, yellow('!'), dim) : []))
}

export function footer({ session, running, live, queue }: ConversationView) {
  if (running && live) return 'Enter queues · Ctrl-S steers · Esc stops · Ctrl-D detaches'
  if (session?.queueHeld && queue.length > 0) return '/resume runs the queue · /cancel takes back its last message'
  const share = contextShare(session?.usage ?? {})
  const facts = [
    session?.background && `${count(session.background, 'task')} in the background`,
    session?.mode !== 'default' && session?.mode,
    share && `${share} of context`,
    cost(session?.usage ?? {}),
    limitLine(session?.usage?.limit, Date.now()),
  ]
  return safeLine([...facts, '/help', 'Ctrl-D detaches'].filter(Boolean).join(' · '))
}
