// Claude Code refuses this mode to root, so under root this file runs as nobody.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { tool } from '../support/scripted-model.js'
import { setUp } from './claude-setup.js'

if (process.getuid() === 0) {
  const asNobody = (...flags) =>
    spawnSync(process.execPath, [...flags, fileURLToPath(import.meta.url)], {
      uid: 65534,
      gid: 65534,
      cwd: '/',
      env: { PATH: process.env.PATH },
      stdio: 'inherit',
    }).status
  if (asNobody('--check') === 0) process.exit(asNobody() ?? 1)
  t.plan(0, 'only root can read this checkout')
  process.exit()
}

t.test('switched to allowing everything, an idle agent makes way for one that asks only its questions', async (t) => {
  const { cwd, model, ready } = await setUp(t)
  const first = await ready()
  first.handle({ type: 'configure', mode: 'bypassPermissions' })
  first.send('Sent at once')
  await first.next('exited')
  t.same([first.all('returned').length, first.all('taken').length], [1, 0])

  const agent = await ready({ mode: 'bypassPermissions' })
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }))
  model.reply(tool('Bash', { command: 'touch made' }))
  model.reply(
    tool('AskUserQuestion', { questions: [{ question: 'Which?', header: 'Colour', options, multiSelect: false }] }),
  )
  agent.send('Go')
  t.equal((await agent.next('approval_request')).kind, 'question')
  t.ok(existsSync(join(cwd, 'made')))
})
