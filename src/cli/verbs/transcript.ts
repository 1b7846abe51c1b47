import { hasEnded, type Conversation, type LoggedEvent } from '../../client/index.ts'
import { Fetcher, inParallel, opened, loadBackTo } from '../history.ts'
import type { FoundSession } from '../machines/machine.ts'
import { jsonLine, note, print, screenWidth } from '../output.ts'
import { requestRows } from '../text/requests.ts'
import { ScrollbackWriter } from '../text/scrollback-writer.ts'
import { banner } from '../text/sessions.ts'
import type { PrintOptions, Verb } from './run.ts'

interface Options extends PrintOptions {
  follow?: boolean
  full?: boolean
}

/** Prints what is new in the view. False if something must be fetched first. */
type Printer = (fetcher: Fetcher) => Promise<boolean>

function textPrinter(found: FoundSession, chat: Conversation, { full = false, follow }: Options): Printer {
  const writer = new ScrollbackWriter()
  const announced = new Set<string>()
  print(banner(found, screenWidth()))
  return async (fetcher) => {
    const { view } = chat
    const requests = view.approvals.map(({ event }) => event).filter(({ id }) => !announced.has(id))
    const shortened = () => [...writer.shortened(view, full), ...requests.filter((event) => event.full)]
    if (!fetcher.has(writer.through, shortened)) return false
    const page = { width: screenWidth(), cwd: found.session.cwd, full }
    print(writer.take(view, page))
    if (!follow) print(writer.tail(view, page))
    for (const request of requests) {
      announced.add(request.id)
      print(['', ...requestRows(request, page.cwd, page.width)])
    }
    return true
  }
}

function jsonPrinter(chat: Conversation): Printer {
  let through = 0
  return async (fetcher) => {
    if (!fetcher.has(through, () => [])) return false
    const { events, head } = chat.view
    const fresh: LoggedEvent[] = head > through ? events.slice(through - head) : []
    through = head
    const shortened = [...fresh.entries()].filter(([, { full }]) => full)
    await inParallel(shortened, async ([at, event]) => (fresh[at] = await chat.loadWhole(event).catch(() => event)))
    print(fresh.map(jsonLine))
    return true
  }
}

export const transcript: Verb<Options> = async (machines, [prefix = ''], options) => {
  const found = await machines.find(prefix)
  const { machine, session } = found
  const chat = machine.client.open(session.id, { whole: options.json ?? options.full })
  await machine.use(async () => {
    await opened(chat)
    if (chat.view.live) return loadBackTo(chat, 0)
    if (chat.view.events.length === 0 && !options.follow) throw chat.view.problem
    note(
      `${machine.explain(chat.view.problem)} This is ${chat.view.truncated ? 'the end of ' : ''}what this device last saw.`,
    )
  })

  let wake = () => {}
  const fetcher = new Fetcher(chat, () => wake())
  const printNews = options.json ? jsonPrinter(chat) : textPrinter(found, chat, options)
  chat.subscribe(() => wake())
  for (;;) {
    const changed = new Promise<void>((resolve) => (wake = resolve))
    if ((await printNews(fetcher)) && !options.follow) return
    if (hasEnded(chat.view.connection)) throw new Error(machine.explain(chat.view.problem))
    await changed
  }
}
