// From Send to the first word of the reply, with the real Claude Code, an instant model and checkpoints.
import { setTimeout as sleep } from 'node:timers/promises'
import WebSocket from 'ws'
import { Client } from '#src/client/index.js'
import { go, launchBrowser, openApp } from '../test/support/browser.js'
import { claudeEnv } from '../test/support/claude.js'
import { tempFolder } from '../test/support/folders.js'
import { numbered, repository } from '../test/support/repository.js'
import { scriptedModel } from '../test/support/scripted-model.js'
import { startServer } from '../test/support/server.js'
import { until } from '../test/support/wait.js'
import { figure, interleaved, timed, within } from './support/measure.js'

const FILES = Number(process.env.FILES ?? 500)
const ROUNDS = Number(process.env.ROUNDS ?? 5)
const WAYS = (process.env.WAYS ?? 'library,app').split(',')
/** Three seconds of typing. */
const KEYS = { count: 15, ms: 200 }

const files = Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`src/${n % 50}/${n}.js`, numbered(50, n)]))

async function type(press) {
  for (let key = 0; key < KEYS.count; key++) await Promise.all([press(), sleep(KEYS.ms)])
}

/** Each way types a message, sends it, and gives the time until `word` shows. With no `id`, the session is new. */
function byLibrary(server) {
  const client = new Client({ url: server.url, token: server.token, WebSocket })
  const shows = (chat, word) => chat.until(({ items }) => JSON.stringify(items.slice(-2)).includes(word))
  async function write({ id, cwd, word, typed = true }) {
    const task = { agent: 'claude', cwd }
    let chat = id && client.open(id)
    await chat?.ready()
    if (typed) await type(() => (chat ? chat.warmUp() : client.warmUpTask(task)))
    const result = await timed(async () => {
      if (chat) void chat.send('Hello')
      else {
        const started = client.startTask({ ...task, text: 'Hello' })
        await started.sent
        chat = client.open(started.id)
      }
      await shows(chat, word)
    })
    chat.close()
    return result
  }
  return { write, close: () => client.close() }
}

/** Runs in the page. From now on, `window.took` resolves with the time from Enter until `word` is in the conversation. */
function watchFor(word) {
  let sentAt
  addEventListener('keydown', ({ key }) => key === 'Enter' && (sentAt ??= performance.now()), true)
  window.took = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector('[aria-label=Conversation]')?.textContent.includes(word)) return
      observer.disconnect()
      resolve(performance.now() - sentAt)
    })
    observer.observe(document.body, { subtree: true, childList: true, characterData: true })
  })
}

async function byApp(server) {
  const browser = await launchBrowser()
  const page = await openApp(undefined, server, { browser, reducedMotion: 'reduce' })
  async function write({ id, word }) {
    await go(page, id ? `/s/${id}` : '/new')
    if (id) await page.locator(`a[aria-current][href*="${id}"]`).waitFor()
    const box = page.getByRole('textbox', { name: id ? 'Message' : 'Task' })
    await box.focus()
    await page.evaluate(watchFor, word)
    await type(() => box.press('a'))
    await page.keyboard.press('Enter')
    return { ms: await page.evaluate(() => window.took) }
  }
  return { write, close: () => browser.close() }
}

export default async function () {
  let word
  let replies = 0
  const [model, home] = [await scriptedModel(undefined, () => [word]), tempFolder()]
  const server = await startServer(undefined, { args: [], home, env: claudeEnv({ home, modelUrl: model.url }) })
  const sessions = async () => (await server.call('GET', '/v1/sessions')).sessions
  const idle = () => until(async () => (await sessions()).every(({ running }) => !running))
  const rows = []
  try {
    const { root: cwd } = repository(files)
    const begin = async () => (await server.createSession({ agent: 'claude', cwd, trust: true, text: 'Hello' })).id
    word = 'Hello'
    const [warm, released] = [await begin(), await begin()]
    await idle()

    for (const name of WAYS) {
      const way = await { library: byLibrary, app: byApp }[name](server)
      async function trial(fields) {
        word = `Reply${++replies}x`
        const result = await way.write({ cwd, word, ...fields })
        await idle()
        for (const { id } of await sessions())
          if (id !== warm && id !== released) await server.call('DELETE', `/v1/sessions/${id}`)
        return result
      }
      async function afterRelease(fields) {
        await server.call('POST', `/v1/sessions/${released}/hand-back`)
        return trial({ id: released, ...fields })
      }
      const trials = { warm: () => trial({ id: warm }), new: () => trial({}), released: () => afterRelease() }
      if (name === 'library') trials.cold = () => afterRelease({ typed: false })
      const times = await interleaved(trials, { rounds: ROUNDS, warmUp: 0 }).finally(way.close)
      for (const kind of ['new', 'released']) {
        const [{ ms }, base] = [times[kind], times.warm.ms]
        const measure = `Send to first word in a ${kind} session, through the ${name}, against a warm one`
        rows.push(within(measure, ms / base, 2.5, `${figure(ms)} ms against ${figure(base)} ms`))
      }
      if (times.cold) rows.push({ measure: 'The same with no typing first', value: `${figure(times.cold.ms)} ms` })
    }
  } finally {
    await server.end()
  }
  return rows
}
