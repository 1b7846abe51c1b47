import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Session } from '../../schemas/session.ts'
import { abandonedRanges, isAbandoned, Visibility } from '../../lib/visibility.ts'
import { utcTime } from '../../lib/text.ts'
import { parseEntry, type LogReader, type StorageReader } from '../transcript-storage/index.ts'
import type { LargeEvent } from './large-event.ts'
import { Outline } from './outline.ts'
import { render } from './render.ts'
import { inline } from './syntax.ts'

const LARGE_BYTES = 192 * 1024

/** An event is hidden by a later one, so finding those takes a pass of its own. */
async function visibilityIn(log: LogReader, { id, head }: Session) {
  const visibility = new Visibility()
  for await (const entries of log.scan(id, { from: 1, to: head }))
    for (const entry of entries) visibility.add(parseEntry(entry))
  return visibility
}

async function renderLarge(workerData: LargeEvent): Promise<Uint8Array> {
  const program = new URL(import.meta.resolve('#plugins/export/large-event.js'))
  const transferList = [workerData.original.buffer as ArrayBuffer]
  const [bytes] = await once(new Worker(program, { workerData, transferList }), 'message')
  return bytes
}

const heading = ({ id, title, agent, cwd, machine, createdAt }: Session) => `# ${inline(title || 'New session')}

- Agent: ${inline(agent)}
- Folder: ${inline(cwd, 4096)}, on ${inline(machine)}
- Started: ${utcTime(createdAt)}
- Session: ${id}

`

/** The conversation as the app shows it: without withdrawn blocks, and with each message where the agent took it. */
export default async function* markdown({ log }: StorageReader, session: Session) {
  const outline = new Outline(session.agent.replace(/^./, (first) => first.toUpperCase()))
  const abandoned = abandonedRanges(session.rewinds ?? [])

  async function* written(events: LoggedEvent[]) {
    let text = ''
    for (const event of events) {
      const { lead, context } = outline.next(
        event,
        event.type !== 'message_queued' && isAbandoned(abandoned, event.pos),
      )
      if (!event.full) {
        text += lead + render(event, context)
        continue
      }
      yield text + lead
      text = ''
      const original = event.full.bytes >= LARGE_BYTES && (await log.original(session.id, event.full))
      yield original
        ? await renderLarge({ event, context, original })
        : render(await log.whole(session.id, event), context)
    }
    yield text
  }

  yield heading(session)
  const visibility = await visibilityIn(log, session)
  const stillQueued: LoggedEvent[] = []
  for await (const entries of log.scan(session.id, { from: 1, to: session.head })) {
    const shown = entries.map(parseEntry).filter((event) => visibility.shows(event))
    stillQueued.push(...shown.filter(({ type }) => type === 'message_queued'))
    yield* written(shown.filter(({ type }) => type !== 'message_queued'))
  }
  yield* written(stillQueued)
}
