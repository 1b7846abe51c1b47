// The real Claude Code's controls, and the app from the keyboard alone. Each test goes on from the one before.
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { write } from '../agents/claude-setup.js'
import {
  accessibilityFaults,
  button,
  composer,
  needsBrowser,
  openApp,
  reads,
  shareBrowser,
} from '../support/browser.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { hold, scriptedModel, tool } from '../support/scripted-model.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

shareBrowser(t)

t.test('at a desk', needsBrowser, async (t) => {
  const [model, home, cwd] = [await scriptedModel(t), tempFolder(), tempFolder()]
  const env = claudeEnv({ home, modelUrl: model.url })
  const [mended, program] = [join(home, 'mended'), join(import.meta.dirname, '../agents/mcp-server.js')]
  const forms = { command: 'sh', args: ['-c', 'test -e "$0" && exec "$1" "$2"', mended, process.execPath, program] }
  write(env.CLAUDE_CONFIG_DIR, '.claude.json', { mcpServers: { forms } })
  const server = await startServer(t, { home, env })
  const other = await server.createSession({ agent: 'demo', cwd, title: 'Überarbeite <b>the docs</b>' })
  const { id } = await server.createSession({ agent: 'claude', cwd, title: 'Fix the build' })
  const page = await openApp(t, server, { route: `/s/${id}` })
  const { keyboard } = page
  const session = () => server.call('GET', `/v1/sessions/${id}`)
  const dialog = page.getByRole('dialog')

  async function send(text, ...replies) {
    await until(async () => !(await session()).running)
    for (const reply of replies) model.reply(...[reply].flat())
    await composer(page).fill(text)
    await keyboard.press('Enter')
  }

  await t.test('effort reaches a running agent, and the next session starts with it', async (t) => {
    await send('Hello', 'Hi.')
    await reads(page, 'Hi.')
    const usual = model.requests.at(-1).output_config.effort
    const efforts = []
    for (const label of ['Low', 'Default', 'Low']) {
      await button(page, /Agent settings/).click()
      await dialog.getByRole('group', { name: 'Effort' }).getByRole('radio', { name: label }).check()
      await until(async () => (await session()).effort === (label === 'Low' ? 'low' : undefined))
      await keyboard.press('Escape')
      await send('Again', `Reply ${efforts.length}`)
      await reads(page, `Reply ${efforts.length}`)
      efforts.push(model.requests.at(-1).output_config.effort)
    }
    t.same(efforts, ['low', usual, 'low'])
    t.not(usual, 'low')
    t.equal((await server.call('GET', '/v1/recent-folders')).folders[0].effort, 'low')
  })

  await t.test("the agent's settings fit on a small phone", async (t) => {
    const desk = page.viewportSize()
    await page.setViewportSize({ width: 360, height: 740 })
    await button(page, /Agent settings/).click()
    const { y, height } = await dialog.getByRole('group', { name: 'Effort' }).boundingBox()
    t.ok(y + height <= 740, `Effort ends at ${y + height} px`)
    await keyboard.press('Escape')
    await page.setViewportSize(desk)
  })

  await t.test('an MCP server shows that it failed, and is reconnected', async (t) => {
    await button(page, /Agent settings/).click()
    await dialog.getByText(/^Failed/).waitFor()
    t.same(await accessibilityFaults(page), [])
    writeFileSync(mended, '')
    await button(dialog, 'Reconnect forms').click()
    await dialog.getByText('Connected').waitFor()
    t.same((await session()).mcpServers, [{ name: 'forms', status: 'connected' }])
    await keyboard.press('Escape')
  })

  await t.test('a card is answered by key, but only once it has the focus', async (t) => {
    await send('Touch it', tool('Bash', { command: 'touch made' }), 'Touched.')
    await page.locator('.approval').waitFor()
    await composer(page).blur()
    await keyboard.type('yn')
    t.ok(await button(page, 'Allow').isEnabled())
    await keyboard.press('Control+.')
    await keyboard.press('y')
    await reads(page, 'Touched.')
    t.ok(existsSync(join(cwd, 'made')))

    const options = ['Red', 'Blue'].map((label) => ({ label, description: label }))
    const questions = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }]
    await send('Ask me', tool('AskUserQuestion', { questions }), 'Noted.')
    await page.locator('.approval').waitFor()
    await keyboard.press('Control+.')
    await keyboard.press('2')
    await page.locator('[data-effect=allow_once]:enabled').waitFor()
    await keyboard.press('y')
    await reads(page, 'Noted.')
    t.match(model.requests.at(-1).said, /Blue/)
  })

  await t.test('Esc closes the palette first, and then stops the turn', async (t) => {
    await send('Work', ['Working on it', hold()])
    await reads(page, 'Working on it')
    await keyboard.press('Control+k')
    await dialog.waitFor()
    t.same(await accessibilityFaults(page), [])
    await keyboard.press('Escape')
    await dialog.waitFor({ state: 'detached' })
    t.equal((await session()).status, 'working')
    await keyboard.press('Escape')
    t.ok(await until(async () => (await session()).outcome === 'interrupted'))
  })

  await t.test('the palette finds sessions and commands, and the arrows move through the list', async (t) => {
    async function run(typed) {
      await keyboard.press('Control+k')
      await dialog.getByRole('combobox').fill(typed)
      await keyboard.press('Enter')
    }
    await run('docs</b> über')
    await page.waitForURL(`**/s/${other.id}`)
    await run('rename')
    await dialog.getByRole('textbox', { name: 'Title' }).fill('Docs')
    await keyboard.press('Enter')
    await page.getByRole('heading', { name: 'Docs' }).waitFor()
    await keyboard.press('Alt+ArrowUp')
    await page.waitForURL(`**/s/${id}`)
    await page.getByRole('heading', { name: 'Fix the build' }).waitFor()

    await composer(page).press('?')
    t.equal(await composer(page).inputValue(), '?', 'in a field, it is text')
    await composer(page).blur()
    await keyboard.press('?')
    await dialog.getByText('Stop the turn').waitFor()
    t.same(await accessibilityFaults(page), [])
  })
})
