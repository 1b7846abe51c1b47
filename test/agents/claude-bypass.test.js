// Claude Code refuses this mode to root, so under root this file runs as nobody.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { tool } from '../support/scripted-model.js'
import { setUp } from './claude-setup.js'

if (process.getuid() === 0) process.setuid(65534)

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
