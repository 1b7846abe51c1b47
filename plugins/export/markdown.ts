import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { LoggedEvent } from '../../schemas/events.ts'
import type { Session } from '../../schemas/session.ts'
import { parseEntry, type LogReader, type StorageReader } from '../transcript-storage/index.ts'
import { Outline } from './outline.ts'
import { pagesOf } from './pages.ts'
import { moment, render, type Setting } from './render.ts'
import { inline } from './syntax.ts'

const LARGE_BYTES = 192 * 1024

/** By id, where each block was withdrawn. It comes after the block, so it takes a pass of its own. */
async function retractions(log: LogReader, session: Session) {
  const places = new Map<string, number>()
  for await (const entries of pagesOf(log, session)) {
    for (const event of entries.filter((entry) => entry.includes('"retracted"')).map(parseEntry)) {
      if (event.type === 'retracted') for (const id of event.ids) places.set(id, event.pos)
    }
  }
  return places
}

async function renderLarge(workerData: {
  event: LoggedEvent
  original: Uint8Array
  setting: Setting
}): Promise<Uint8Array> {
  const [bytes] = await once(
    new Worker(new URL(import.meta.resolve('#plugins/export/large-event.js')), { workerData }),
    'message',
  )
  return bytes
}

const heading = ({ id, title, agent, cwd, machine, createdAt }: Session) => `# ${inline(title || 'New session')}

- Agent: ${inline(agent)}
- Folder: ${inline(cwd, 4096)}, on ${inline(machine)}
- Started: ${moment(createdAt)}
- Session: ${id}

`

/** The conversation as the app shows it: without withdrawn blocks, and with each message where the agent took it. */
export default async function* markdown({ log }: StorageReader, session: Session) {
  const outline = new Outline(session.agent.replace(/^./, (first) => first.toUpperCase()))
  const queued = new Map<string, LoggedEvent>()

  async function* written(events: LoggedEvent[]) {
    let text = ''
    for (const event of events) {
      const { lead, setting } = outline.next(event)
      if (!event.full) {
        text += lead + render(event, setting)
        continue
      }
      yield text + lead
      text = ''
      const original = event.full.bytes >= LARGE_BYTES && (await log.original(session.id, event.full))
      yield original
        ? await renderLarge({ event, setting, original })
        : render(await log.whole(session.id, event), setting)
    }
    yield text
  }

  yield heading(session)
  const withdrawn = await retractions(log, session)
  function isShown(event: LoggedEvent) {
    if (event.type === 'message_queued') return !queued.set(event.id, event)
    if (event.type === 'user_message' || event.type === 'message_cancelled') queued.delete(event.id)
    return !('id' in event && event.pos < (withdrawn.get(event.id) ?? 0))
  }
  for await (const entries of pagesOf(log, session)) yield* written(entries.map(parseEntry).filter(isShown))
  yield* written([...queued.values()])
}
