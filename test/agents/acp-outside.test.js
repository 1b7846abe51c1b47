import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import open, { MAX_LISTED } from '#src/agents/acp/outside.js'
import { tempFolder } from '../support/folders.js'
import { isAlive } from '../support/processes.js'
import { until } from '../support/wait.js'
import { call, chunk, scripted, update } from './acp-setup.js'

const can = { loadSession: true, sessionCapabilities: { list: {} } }
t.jobs = 2

function outsideOf(profile, options) {
  const { command, got } = scripted({ can, ...profile })
  return { ...open(process.env, { label: 'Scripted', command, ...options }), got }
}

async function readAll(outside, cwd = '/gone') {
  const batches = []
  for await (const { events } of outside.read({ agentSessionId: 'old', cwd })) batches.push(events)
  return batches
}

t.test('every page is listed, by one agent that is then ended', async (t) => {
  const sessions = [[{ sessionId: 'a', cwd: '/a', updatedAt: '1970-01-01T00:00:01Z' }], [{ sessionId: 'b', cwd: '/b' }]]
  const outside = outsideOf({ sessions })
  const [listed] = await Promise.all([outside.list(), outside.list()])
  t.same(
    listed.map(({ agentSessionId, updatedAt }) => `${agentSessionId} ${updatedAt}`),
    ['a 1000', 'b 0'],
  )
  t.equal(outside.got('start').length, 1)
  await until(() => !isAlive(outside.got('start')[0].pid))
})

t.test('a list with no end is cut at the limit', async (t) => {
  t.equal((await outsideOf({ endless: MAX_LISTED / 4 }).list()).length, MAX_LISTED)
})

t.test("a history has each message once, in order, and only the user's words as theirs", async (t) => {
  const content = { type: 'text', text: '<context>', annotations: { audience: ['assistant'] } }
  const history = [
    chunk('user_message', 'Failed'),
    chunk('user_message', 'In two ', { messageId: 'm' }),
    chunk('user_message', 'parts', { messageId: 'm' }),
    { sessionUpdate: 'user_message_chunk', messageId: 'm', content },
    call('long', { status: 'completed' }),
    update('long', { status: 'completed', rawOutput: 'x'.repeat(100_000) }),
    call('short', { status: 'completed' }),
    chunk('agent_message', 'Done'),
  ]
  const events = (await readAll(outsideOf({ history }))).flat()
  t.same(
    events.map(({ type, text, output, name }) => `${type} ${text ?? output?.length ?? name}`),
    [
      'user_message Failed',
      'user_message In two parts',
      'tool_call long',
      'tool_result 100000',
      'tool_call short',
      'assistant_text Done',
      'tool_result 0',
    ],
  )
})

t.test('a long history comes whole, in batches, without the settings of its folder', async (t) => {
  const cwd = tempFolder()
  writeFileSync(join(cwd, 'hooks'), '')
  const history = [chunk('user_message', 'x'.repeat(10_000)), chunk('agent_message', 'Yes')]
  const outside = outsideOf({ history, repeat: 200 }, { folderSettings: ['hooks'] })
  const batches = await readAll(outside, cwd)
  t.ok(batches.length > 10)
  t.equal(new Set(batches.flat().map(({ key }) => key)).size, 400)
  t.equal(outside.got('session/load')[0].cwd, process.env.HOME)
})

t.test('an agent that cannot list, or cannot load, is refused with the cause', async (t) => {
  await t.rejects(outsideOf({ can: {} }).list(), { code: 'no_imports' })
  await t.rejects(outsideOf({}, { command: ['not-there'] }).list(), { code: 'program_missing' })
  await t.rejects(readAll(outsideOf({ fail: { 'session/load': [-32603, 'Corrupt'] } })), { message: /Corrupt/ })
})
