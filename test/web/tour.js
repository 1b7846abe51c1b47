import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { button, composer, go, pairingCode, reads, say } from '../support/browser.js'

const RICH = `## What I found

The **total** is wrong for an empty cart, and \`checkout()\` hides it. See [the docs](https://example.com/docs).

| File | Callers | Tested |
|---|--:|---|
| src/cart.js | 3 | yes |
| src/checkout.js | 12 | no |

> A cart with nothing in it should cost nothing.

\`\`\`ts
const aVeryLongLine: string = await fetchEverythingAboutTheCart({ includeDiscounts: true, currency: 'EUR', retries: 3 }) // wide
\`\`\``

/** Uses the app as a new user would, and calls `visit(name)` on each screen. */
export async function tour(page, server, visit) {
  const link = (name) => page.getByRole('link', { name }).locator('visible=true').first().click()
  const see = async (name, text) => {
    await page.getByText(text).locator('visible=true').first().waitFor()
    await visit(name)
  }
  for (const folder of ['shop', 'blog', 'dotfiles']) mkdirSync(join(server.home, folder), { recursive: true })

  await page.goto(server.url)
  await see('pair', 'Pair this device')
  await page.getByLabel('Pairing code').fill(await pairingCode(server))
  await button(page, 'Pair this device').click()
  await see('empty', 'No sessions in the list')

  await link('New session')
  await button(page, 'Choose a folder…').click()
  await see('folders', 'dotfiles')
  await button(page, 'shop').click()
  await page.getByText('No folders in here').waitFor()
  await button(page, 'Use this folder').click()
  await button(page, 'Folder: shop').waitFor()
  await page.getByLabel('Agent', { exact: true }).selectOption('demo')
  await page.getByText('What shall we do in shop?').waitFor()
  await visit('new-session')
  await button(page, 'Start an empty session').click()
  await see('blank', 'What shall we work on?')

  await composer(page).fill('/')
  await see('commands', 'Propose a plan')
  await say(page, 'The cart total is wrong when it is empty')
  await see('approval', 'Run this command?')
  await button(page, 'Allow').click()
  await reads(page, 'end of the tour')
  await button(page, 'Send').waitFor()
  await visit('folded')
  await button(page, /^\d+ steps/).click()
  await button(page, /^Edit/).press('Enter')
  await button(page, /^Run/).click()
  await see('tools', '1 of 2 passed')
  await say(page, 'question')
  await page.getByLabel('SQLite').check()
  await see('question', 'The agent asks')
  await button(page, 'Skip').click()
  await reads(page, 'You skipped')
  await say(page, 'plan')
  await see('plan', 'Go ahead with this plan?')
  await button(page, /Agent settings/).click()
  await see('modes', 'Permissions')
  await button(page, 'Close').click()
  await button(page, 'Session menu').click()
  await see('menu', 'Rename')
  await button(page, 'Close').click()

  const { id, agent } = await server.working({ cwd: join(server.home, 'blog') })
  await go(page, `/s/${id}`)
  await agent.say(
    { type: 'tool_call', id: 'a', name: 'Agent', input: { description: 'Find callers', prompt: 'List the callers.' } },
    { type: 'tool_call', id: 'b', parent: 'a', name: 'Grep', input: { pattern: 'total\\(' } },
    { type: 'tool_call', id: 'c', name: 'mcp__github__create_issue', input: { title: 'Empty cart', labels: ['bug'] } },
    { type: 'tool_result', id: 'c', name: 'mcp__github__create_issue', output: 'Not signed in', isError: true },
    { type: 'notice', level: 'warning', code: 'limit', text: 'You are close to your usage limit.' },
    { type: 'assistant_text', id: 'rich', text: RICH },
    { type: 'usage', costUsd: 0.42, contextTokens: 68_000, contextLimit: 200_000 },
    { type: 'background', count: 1 },
  )
  await say(page, 'Then update the changelog')
  await composer(page).fill('Use integer cents')
  await page.locator('.hl-keyword').first().waitFor()
  await see('working', 'Queued')
  await button(page, /^Subagent/).click()
  await button(page, /^Github/).click()
  await visit('subagent')

  const notes = await server.working({ cwd: join(server.home, 'dotfiles') })
  await go(page, `/s/${notes.id}`)
  writeFileSync(join(server.home, 'dotfiles', 'aliases.sh'), 'alias g=git\n')
  await notes.agent.say({ type: 'turn_end', reason: 'done' })
  await reads(page, '1 file')
  await button(page, 'Go back or branch from this turn').click()
  await see('turn-actions', 'Edit and resend')
  await button(page, /^Undo/).click()
  await see('undo', '1 file will change')
  await button(page, 'Undo').click()
  await button(page, /^1 turn undone/).click()
  await visit('undone')

  await go(page, '/')
  await see('sessions', 'Needs you')
  await link('Search')
  await page.getByRole('searchbox').fill('total')
  await see('search', 'All results in this session')
  await page.locator('.result').first().click()
  await page.locator('.found').first().waitFor()
  await button(page, 'Session menu').click()
  await button(page, 'Export').click()
  await see('export', 'NDJSON')
  await go(page, '/')
  await link('Settings')
  await see('settings', 'Unpair this device')
  await link(/^Devices/)
  await see('devices', 'This device')
  await go(page, '/manage')
  await page.getByRole('checkbox').first().check()
  await see('manage', 'on disk')
  await go(page, '/settings/add')
  await see('add-server', 'holdfast pair --origin')
  await go(page, '/settings/phone')
  await see('qr', 'Works once')
  await button(page, 'Use another address').click()
  await see('address', 'How should the phone connect?')
}
