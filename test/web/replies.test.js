import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import t from 'tap'
import {
  accessibilityFaults,
  button,
  go,
  needsBrowser,
  openApp,
  PHONE,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { startServer } from '../support/server.js'
import { LOGIN, startNginx } from './nginx.js'

shareBrowser(t)
const server = await startServer(t)
const test = (name, run) => t.test(name, needsBrowser, run)
const behindNginx = (name, run) => t.test(name, { ...needsBrowser, ...needs('nginx', 'nginx-light') }, run)

async function open(t, options) {
  const cwd = tempFolder()
  mkdirSync(join(cwd, 'src'))
  writeFileSync(join(cwd, 'src/cart.ts'), Array.from({ length: 300 }, (_, n) => `const line${n + 1} = 0\n`).join(''))
  writeFileSync(join(cwd, 'shot.png'), readFileSync(new URL('../../src/web/public/icon-192.png', import.meta.url)))

  const working = await server.working({ cwd })
  const page = await openApp(t, server, { route: `/s/${working.id}`, ...PHONE, ...options })
  const requests = []
  page.on('request', (request) => requests.push(request.url()))
  async function show(text) {
    const end = `End of ${text.length}`
    await working.agent.text(`${text}\n\n${end}`, end)
    await reads(page, end)
    return page.locator('.prose').last()
  }
  return { ...working, cwd, page, requests, show }
}

const diagram = (source) => `\`\`\`mermaid\n${source}\n\`\`\``
const decoded = (picture) => picture.evaluate((image) => image.decode().then(() => image.naturalWidth > 0))

test('replies render as people expect, and a library loads only when one needs it', async (t) => {
  const { agent, page, requests, show } = await open(t)
  const money = 'It is $5 and $6, or $5-$10, in $HOME/$USER and ${A}_${B}.'
  let reply = await show(
    `${money}\n\n**注意：**这个\n\n- [x] done\n- [ ] open\n\n| a |\n|---|\n| one<br>two |\n\nשלום, world!\n\n- אחת\n- שתיים`,
  )
  t.equal(await reply.locator('p').first().textContent(), money)
  t.equal(await reply.locator('strong').textContent(), '注意：')
  t.same(await reply.getByRole('checkbox').evaluateAll((all) => all.map(({ checked }) => checked)), [true, false])
  t.equal(await reply.locator('td').innerText(), 'one\ntwo')
  t.same(await reply.locator(':scope > :dir(rtl)').allTextContents(), ['שלום, world!', 'אחתשתיים'])
  t.notMatch(requests.join(), /katex|diagram/i)
  t.notMatch(
    await (await server.fetch('/sw.js')).text(),
    /katex|diagram\.html/i,
    'nor does the service worker fetch one',
  )

  reply = await show('| שם | ערך |\n|---|---|\n| א | 1 |')
  const [, heading, , number] = await reply.locator('th, td').evaluateAll((cells) =>
    cells.map((cell) => {
      const range = new Range()
      range.selectNodeContents(cell)
      return Math.round(range.getBoundingClientRect().right)
    }),
  )
  t.equal(number, heading, 'a number stays under its right-to-left heading')

  await agent.say({ type: 'notice', code: 'agent', level: 'info', text: 'Run `claude login` **now**' })
  await page.locator('.callout code', { hasText: 'claude login' }).waitFor()

  const formulas = ['x^*y^*', 'a_1', '\\sum_{i=1}^n \\frac{1}{i}', 'E = mc^2']
  reply = await show(
    `So $${formulas[0]}$ and \\(${formulas[1]}\\):\n$$\n${formulas[2]}\n$$\n\\[${formulas[3]}\\]\n\n$\\nope$\n\n${diagram('graph LR\nCart --> Pay[Pay<br>now] --> Ship')}\n${diagram('no such kind')}`,
  )
  await reply.locator('.katex').first().waitFor()
  t.same(await reply.locator('annotation').allTextContents(), formulas)
  t.ok(await page.evaluate(async () => (await document.fonts.load('1em KaTeX_Main')).length))
  t.equal(await reply.locator('.math').last().textContent(), '\\nope')
  t.ok(await decoded(reply.getByRole('img', { name: 'Diagram' })))
  await reply.getByText('could not be drawn').waitFor()
  if (process.env.SHOT) await page.screenshot({ path: process.env.SHOT })
  await page.evaluate(() => document.querySelector('iframe').remove())
  t.same(await accessibilityFaults(page), [])
  await button(reply, 'Show source').click()
  await reply.getByText('Cart --> Pay').waitFor()
})

test('a path opens its file at that line, and a picture in the folder shows in place', async (t) => {
  const { cwd, page, show } = await open(t)
  const reply = await show(
    `See src/cart.ts:212, \`src/cart.ts:3:7\`, [this](${cwd}/src/cart.ts#L9), [that](file://${cwd}/shot.png) and shot.png.
Not Node.js, and/or, e.g. \`console.log\`, example.com/a.html, /etc/app.json, [up](../x.ts) or 1.2.3.

![A shot](./shot.png) ![Far](https://example.test/a.png) localhost:5173/cart`,
  )
  t.ok(await decoded(reply.getByRole('img', { name: 'A shot' })))
  const links = await reply
    .locator('p')
    .first()
    .getByRole('link')
    .evaluateAll((all) => all.map(({ hash }) => hash))
  const places = links.map((hash) => new URLSearchParams(hash.split('?')[1]))
  t.same(
    places.map((place) => `${place.get('path')} ${place.get('line')}`),
    ['src/cart.ts 212', 'src/cart.ts 3', 'src/cart.ts 9', 'shot.png null', 'shot.png null'],
  )
  t.equal(await reply.getByRole('link', { name: 'Image: Far' }).getAttribute('href'), 'https://example.test/a.png')
  await reply.getByRole('link', { name: 'localhost:5173/cart' }).waitFor()
  await reply.getByRole('link', { name: 'src/cart.ts:212' }).click()
  await page.getByText('line212').waitFor()
})

behindNginx('a hostile diagram, formula or Markdown file runs nothing and loads nothing', async (t) => {
  const reached = []
  const elsewhere = createServer((request, response) => response.end(void reached.push(request.url)))
  await once(elsewhere.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => elsewhere.close())
  const url = `http://127.0.0.1:${elsewhere.address().port}`
  const script = `fetch('${url}/'+localStorage.length)`
  const hostile = [
    `$\\href{${url}}{a}$ $\\includegraphics{${url}/a.png}$ $\\htmlStyle{background:url(${url})}{a}$ $\\def\\a{\\a\\a}\\a$`,
    `<img src="${url}" onerror="${script}"> ![a](${url}/a.png) ![b](//${url.slice(7)}/a.png) [c](javascript:${script})`,
    diagram(
      `%%{init: {"securityLevel": "loose", "themeCSS": "* {background: url(${url}/css)}"}}%%\ngraph LR\nA["<img src='${url}/img' onerror=location='${url}'>"] --> B\nclick B "${url}"`,
    ),
  ].join('\n\n')

  const proxy = await startNginx(t, server, { strip: true })
  const { id, cwd, page, show } = await open(t, { url: proxy.url, httpCredentials: LOGIN })
  writeFileSync(join(cwd, 'hostile.md'), hostile)
  // Here the policy is meant to refuse things.
  page.context().removeAllListeners('console')
  async function check(prose) {
    await prose.locator('.katex').first().waitFor()
    await decoded(prose.getByRole('img', { name: 'Diagram' }))
    t.equal(await prose.locator('.math :is(a, img, [style*=url]), [onerror], [href^=javascript]').count(), 0)
    t.equal(await prose.locator('img').count(), 1)
  }
  await check(await show(hostile))
  await go(page, `/s/${id}/file?path=hostile.md`)
  await page.getByText(/^End of/).waitFor({ state: 'detached' })
  await check(page.locator('.prose'))

  const sandbox = page.frames().find((frame) => frame.url().endsWith('diagram.html'))
  const outcomes = await sandbox.evaluate(async (url) => {
    const tries = [
      () => localStorage.length,
      () => indexedDB.open('holdfast'),
      () => parent.document,
      () => fetch('v1/sessions'),
      () => fetch(url, { mode: 'no-cors' }),
    ]
    return (await Promise.allSettled(tries.map(async (each) => each()))).map(({ status }) => status)
  }, url)
  t.same(outcomes, Array(5).fill('rejected'), 'even a script that got into the sandbox could do nothing')
  t.same(reached, [])
})
