// The main flow in the engines of Safari and Firefox. It finds things as a user does, by their words and labels.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { startProxy } from '../support/proxy.js'
import { repository } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { ENGINES, REMOTE, startBrowser } from './webdriver.js'

const named = (tag, name) => `//${tag}[@aria-label="${name}" or normalize-space()="${name}"]`
const field = (label) => `//label[contains(., "${label}")]//input`
const CONVERSATION = '//*[@aria-label="Conversation"]'
const COMPOSER = '//textarea[@aria-label="Message"]'

function noteFaults() {
  window.faults = []
  addEventListener('error', ({ message }) => /ResizeObserver/.test(message) || window.faults.push(message))
  addEventListener('unhandledrejection', ({ reason }) => window.faults.push(String(reason)))
  addEventListener('securitypolicyviolation', (event) => window.faults.push(`Policy: ${event.violatedDirective}`))
}

t.setTimeout(0)
for (const [name, engine] of Object.entries(ENGINES)) {
  t.test(name, { ...engine.needs(), bail: true, timeout: 600_000 }, async (t) => {
    const [server, page] = [await startServer(t), await startBrowser(t, engine)]
    t.comment(`${name} ${page.version}`)
    const proxy = await startProxy(t, server.url)
    const url = proxy.url.replace('127.0.0.1', REMOTE)
    await server.call('PUT', '/v1/public-url', { url })
    const { root, write } = repository({ 'cart.js': 'const total = 1\n' })
    const session = await server.createSession({ cwd: root })
    const events = async (type) => (await server.transcript(session.id)).filter((event) => event.type === type)
    const reads = (text) => page.sees(`${CONVERSATION}[contains(., "${text}")]`)
    async function say(text) {
      await page.type(COMPOSER, text)
      await page.click(`(${named('button', 'Send')} | ${named('button', 'Queue')})`)
    }
    const step = (title, run) =>
      t.test(title, { timeout: 300_000 }, async (t) => {
        await run(t)
        t.same(await page.evaluate(() => window.faults.splice(0)), [], 'the page throws nothing')
        if (process.env.SCREENSHOTS)
          writeFileSync(join(process.env.SCREENSHOTS, `${name}-${title.split(':')[0]}.png`), await page.screenshot())
      })
    let agent

    await step('pair: with a typed code', async (t) => {
      await page.goto(`${url}/`)
      await page.evaluate(noteFaults)
      await page.type(field('Pairing code'), (await server.call('POST', '/v1/pairing-codes')).code)
      await page.click(named('button', 'Pair this device'))
      await page.click(`(//a[contains(@href, "/s/${session.id}")])[1]`)
      await page.sees(COMPOSER)
      t.equal((await server.call('GET', '/v1/devices')).devices.length, 2)
    })

    await step('chat: a reply streams, and shows as Markdown', async (t) => {
      await say('Fix the total')
      agent = await server.puppet(session)
      t.match(await agent.take(), { text: 'Fix the total' })
      await agent.delta('reply', 'I will')
      await reads('I will')
      await agent.say({ type: 'assistant_text', id: 'reply', text: 'I will **look**.\n\n```js\nconst a = 1\n```' })
      await page.sees(`${CONVERSATION}//strong[.="look"]`)
      await page.sees(`${CONVERSATION}//pre//span[.="const"]`)
    })

    await step('card: it is answered', async (t) => {
      await agent.ask('card')
      await page.click(named('button', 'Allow'))
      t.match(await agent.next('answer'), { approvalId: 'card', optionId: 'yes' })
    })

    await step('reconnect: what was missed arrives, and what was written offline is sent once', async (t) => {
      proxy.refuse()
      write({ 'cart.js': 'const total = 0\n' })
      for (let count = 0; count < 20; count++) await agent.text('A long replay is compressed. '.repeat(150))
      await agent.text('Said meanwhile')
      await agent.end()
      await page.sees('//*[text()[contains(., "Offline")]]')
      await say('Written offline')
      await reads('Written offline')
      await server.restart('SIGKILL')
      proxy.restore()
      const before = proxy.bytes.down
      await reads('Said meanwhile')
      t.ok(proxy.bytes.down - before < 60_000, 'the replay of 87 KB came compressed')
      t.match(await agent.take(), { text: 'Written offline' })
      await agent.text('All done')
      await agent.end()
      await reads('All done')
      t.same(await page.evaluate(() => window.faults), [])
      await page.reload()
      await page.evaluate(noteFaults)
      await reads('All done')
      await until(async () => (await events('turn_end')).length === 2)
      t.equal((await events('user_message')).length, 2)
    })

    await step('review: at the width of a phone, a changed line is quoted', async (t) => {
      await page.resize(500, 900)
      await page.click(`(${named('a', 'Changes')})[1]`)
      await page.click('//*[self::button or @role="button"][contains(., "const total = 0")]')
      t.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), 'nothing is too wide')
      await page.click(named('button', 'Quote'))
      await page.click(named('a', 'Open it'))
      await page.sees(COMPOSER)
      t.match(await page.evaluate(() => document.querySelector('textarea').value), /cart\.js:1\n.*const total = 0/)
    })
  })
}
