// What the real Claude Code sends to its model after a rewind or a fork, and the commands that ask for those.
import { DatabaseSync } from '@photostructure/sqlite'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { besideClaude, turnOf } from '../support/claude-terminal.js'
import { repository } from '../support/repository.js'
import { tool } from '../support/scripted-model.js'
import { holdfast } from '../support/server.js'

const { server, model, config, sh } = await besideClaude(t)
const { root } = repository({ 'a.txt': 'old\n' })
const sent = () => JSON.stringify(model.requests.at(-1).messages)
/** Each message here is one word in capitals, which ends in `_`. */
const remembered = () => [...new Set(sent().match(/(?<![A-Z_])[A-Z]+_(?!\w)/g))].join(' ')
const cli = (...args) => holdfast([...args, '--data', server.data], { env: server.env })
const fork = (id, body) => server.call('POST', `/v1/sessions/${id}/fork`, body)
const said = async (id) =>
  (await server.transcript(id)).flatMap(({ type, text }) => (type === 'user_message' ? text : [])).join(' ')

async function open(id) {
  const client = await server.attach(id)
  const say = async (text) => (await turnOf(client, text))[0].pos
  async function rewind(to) {
    const { message } = await client.command({ type: 'rewind', to })
    if (message) throw new Error(message)
    return (await server.transcript(id)).findLast(({ type }) => type === 'rewound').pos
  }
  return { say, rewind }
}

t.test('an imported session goes back past a compaction and a /clear, and forward again', async (t) => {
  await sh('claude -p DESK_', root)
  const [{ agentSessionId }] = (await server.call('GET', '/v1/imports')).imports
  const { id } = await server.call('POST', '/v1/imports', { agentSessionId })
  let { say, rewind } = await open(id)
  await say('ONE_')
  const two = await say('TWO_')
  model.reply('<summary>SUMMARY_</summary>')
  await say('/compact')
  await say('/clear')
  const cleared = await say('CLEARED_')
  const undone = await rewind(two)

  const { command } = await server.call('POST', `/v1/sessions/${id}/hand-back`)
  await sh(`${command} -p TERMINAL_`)
  t.equal(remembered(), 'DESK_ ONE_ TERMINAL_')
  await server.call('POST', '/v1/imports', { agentSessionId })
  t.equal(await said(id), 'DESK_ ONE_ TWO_ /compact /clear CLEARED_ TERMINAL_', 'catch-up repeats nothing')
  t.match((await server.call('GET', '/v1/imports')).imports, { length: 1, 0: { sessionId: id } })

  const { results } = await server.call('GET', `/v1/search?q=o_&session=${id}`)
  t.match(results.at(-1), { pos: two, abandoned: true })
  const exported = await (await server.fetch(`/v1/sessions/${id}/export`)).text()
  t.match(exported, /UTC\)\n\nONE_.*abandoned\)\n\nTWO_.*ends here.*UTC\)\n\nTERMINAL_/s)

  await rewind(undone)
  await server.stop()
  rmSync(join(config, 'projects'), { recursive: true })
  await server.start()
  ;({ say, rewind } = await open(id))
  await say('AGAIN_')
  t.equal(remembered(), 'CLEARED_ AGAIN_', 'taken back, from the kept copy')
  await rewind(cleared)
  t.notOk((await server.session(id)).agentSessionId, 'nothing is remembered from before the /clear')

  // As in format 1.
  await server.stop()
  const db = new DatabaseSync(join(server.data, 'holdfast.db'))
  db.exec('UPDATE source_keys SET pos = NULL')
  db.close()
  await server.start()
  ;({ say, rewind } = await open(id))
  await rewind(two)
  await say('OLD_')
  t.equal(remembered(), 'DESK_ ONE_ OLD_')
  t.notOk((await server.transcript(id)).some(({ code }) => code === 'started_afresh'))
  await rewind(2)
  t.notOk((await server.session(id)).agentSessionId, 'nor from before the first message')
})

t.test('the command line shows a turn, takes back its files, and forks into a worktree', async (t) => {
  const { id } = await server.createSession({ agent: 'claude', cwd: root, mode: 'acceptEdits' })
  const { say } = await open(id)
  const file = (cwd = root) => join(cwd, 'new.txt')
  const write = (content) => model.reply(tool('Write', { file_path: file(), content }))
  writeFileSync(join(root, 'data.bin'), Buffer.alloc(9e6))
  write('first\n')
  await say('FIRST_')
  write('second')
  const second = await say('SECOND_')
  t.match((await cli('diff', id, '--turn')).stdout, '+++ b/new.txt\n@@ -1,1 +1,1 @@\n-first\n+second\n\\ No newline')

  const made = JSON.parse((await cli('fork', id, '--at', `${second}`, '--worktree', '--json')).stdout)
  t.equal(readFileSync(file(made.cwd), 'utf8'), 'first\n')
  const forked = (await server.transcript(made.id)).find(({ code }) => code === 'forked')
  t.match(forked.text, /Not copied.*: data\.bin\.$/)
  await (await open(made.id)).say('FORKED_')
  t.equal(remembered(), 'FIRST_ FORKED_')
  t.match(sent(), `You now work in ${made.cwd}`)
  t.equal(await said(made.id), 'FIRST_ FORKED_')

  writeFileSync(file(), 'mine')
  t.match(await cli('rewind', id, '--yes'), { code: 1, stdout: /restore +new.txt +conflict/, stderr: /--force/ })
  t.match(await cli('rewind', id, '2', '--files', '--force', '--yes'), { code: 0, stderr: /1 file restored/ })
  t.notOk(existsSync(file()))
  const third = await say('THIRD_')
  t.equal(remembered(), 'FIRST_ SECOND_ THIRD_')
  t.match(sent(), /put these files back[^<]*new\.txt/)

  await cli('rewind', id, '--conversation', '--yes')
  const { stdout } = await cli('transcript', id)
  t.match(stdout, RegExp(`#${second}\n› SECOND_.*± 1 file \\+1 −1.*before #${third}\\..*1 turn abandoned`, 's'))
  t.notMatch(stdout, '› THIRD_')
})

t.test('an agent that cannot go back is forked with the kept conversation, and the user is told', async (t) => {
  const { id } = await server.createSession({ agent: 'demo' })
  t.equal((await fork(id)).head, 2, 'an empty one has nothing to tell')
  t.equal((await server.request('POST', `/v1/sessions/${id}/fork`, { at: 9 })).body.code, 'invalid_position')
  const { say, rewind } = await open(id)
  await say('echo KEPT_')
  await rewind(await say('echo GONE_'))
  const events = await server.transcript((await fork(id)).id)
  t.notMatch(JSON.stringify(events), 'GONE_')
  t.match(events, { 1: { text: /KEPT_/ }, [events.length - 1]: { code: 'started_afresh' } })
})
