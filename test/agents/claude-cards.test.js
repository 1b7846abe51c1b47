// What the real Claude Code is given and asks: attachments, the reasons for a card, and an MCP server's requests.
import { readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import t from 'tap'
import { tempFolder } from '../support/folders.js'
import { ADDRESS, answersTo, FORM } from '../support/forms.js'
import { failure, tool } from '../support/scripted-model.js'
import { only, setUp, write } from './claude-setup.js'

const { cwd, config, model, ready } = await setUp(t)
const folder = join(tempFolder(), 'a [session], (new)')
const decision = { hookEventName: 'PreToolUse', permissionDecision: 'ask', permissionDecisionReason: 'It is Friday' }
const hook = { type: 'command', command: `echo '${JSON.stringify({ hookSpecificOutput: decision })}'` }
write(config, 'settings.json', {
  permissions: { allow: ['mcp__forms__ask'], ask: ['Bash(echo ruled *)', 'Bash(git push:*)', 'Edit(**/*.pem)'] },
  hooks: { PreToolUse: [{ matcher: 'Edit', hooks: [hook] }] },
})
const server = { command: process.execPath, args: [join(import.meta.dirname, 'mcp-server.js')], alwaysLoad: true }
write(config, '.claude.json', { mcpServers: { forms: server } })
const agent = await ready({ folder })

function ask(call) {
  model.reply(call)
  agent.send('go')
  return agent.next('approval_request')
}

async function settle(...answer) {
  agent.answer(...answer)
  await agent.next('turn_end')
  return agent.all('tool_result').at(-1).output
}

const blocksSent = () => model.requests.at(-1).messages.flatMap(({ content }) => content)

t.test('a PDF is a document; any file is a copy under its own name, and is read with no card', async (t) => {
  const stored = tempFolder()
  const attach = (name, mime, content) => ({ path: write(stored, `${content.length}`, content), mime, name })
  const events = await agent.turn('see these', [
    attach('paper.pdf', 'application/pdf', '%PDF-1.4 paper'),
    attach('fake.pdf', 'application/pdf', 'no PDF'),
    attach('../../my data.csv', 'text/csv', 'a,b'),
    attach(`${'長'.repeat(200)}.txt`, 'text/plain', 'long'),
    attach('..', 'text/plain', 'dots!'),
    { path: join(stored, 'gone'), mime: 'text/plain', name: 'lost.txt' },
  ])
  const documents = blocksSent().filter(({ type }) => type === 'document')
  t.same(
    documents.map(({ source }) => atob(source.data)),
    ['%PDF-1.4 paper'],
  )
  const { said } = model.requests.at(-1)
  const paths = [...said.matchAll(/It is at (.*)/g)].map(([, path]) => path)
  t.same(
    paths.map((path) => basename(path)),
    ['paper.pdf', 'fake.pdf', 'my data.csv', `${'長'.repeat(66)}.txt`, 'attachment'],
  )
  t.match(said, /see these\s+.*"lost.txt" is missing/)
  t.match(only(events, 'notice'), [{ code: 'attachment_missing', text: 'lost.txt' }])

  model.reply(tool('Read', { file_path: paths[2] }))
  t.match(only(await agent.turn('read it'), 'tool_result'), [{ output: 'a,b' }])
  writeFileSync(paths[2], 'changed')
  t.equal(readFileSync(join(stored, '3'), 'utf8'), 'a,b', 'the stored file is not the copy')
  await settle(await ask(tool('Read', { file_path: write(folder, 'private', 'x') })), 'deny')
  t.equal(dirname(dirname(paths[2])), join(folder, 'attachments'))
})

t.test('a PDF that the model refuses does not spoil the next message', async (t) => {
  model.reply(
    failure(
      400,
      'invalid_request_error',
      'messages.0.content.0.pdf.source.base64.data: The PDF specified is password protected.',
    ),
  )
  const locked = { path: write(tempFolder(), 'blob', '%PDF-1.4 locked'), mime: 'application/pdf', name: 'locked.pdf' }
  const first = model.requests.length
  await agent.turn('and this', [locked])
  t.match(JSON.stringify(model.requests[first]), btoa('%PDF-1.4 locked'))
  await agent.turn('never mind')
  t.notMatch(JSON.stringify(blocksSent()), btoa('%PDF-1.4 locked'))
})

t.test('a card says why it asks', async (t) => {
  const edited = write(cwd, 'edited', 'old')
  model.reply(tool('Read', { file_path: edited }))
  for (const [call, reason] of [
    [tool('Edit', { file_path: edited, old_string: 'old', new_string: 'new' }), /It is Friday/],
    [tool('Write', { file_path: join(cwd, '.git/hooks/pre-commit'), content: 'x' }), /sensitive|protected/],
    [tool('Bash', { command: 'echo ruled one' }), /Bash\(echo ruled \*\)/],
    [tool('Bash', { command: 'npm test && echo ruled two' }), /for Bash\(echo ruled \*\)\.$/],
    [tool('Write', { file_path: join(cwd, 'deep/a.pem'), content: 'x' }), /for Edit\(\*\*\/\*.pem\)\.$/],
    [tool('Bash', { command: 'npm test' }), undefined],
  ]) {
    const card = await ask(call)
    t.match(card.reason, reason)
    await settle(card, 'deny')
  }
})

t.test("an MCP server's form and address are cards, and it gets what the user chose", async (t) => {
  const form = await ask(tool('mcp__forms__ask', FORM))
  t.match(form, { kind: 'question', reason: '"forms"', background: undefined })
  t.match(form.input.questions[0].question, FORM.message)
  t.same(JSON.parse(await settle(form, 'allow', { answers: answersTo(form, 'Europe', '3', '', ['test']) })), {
    action: 'accept',
    content: { region: 'eu', replicas: 3, public: false, checks: ['test'] },
  })
  const address = await ask(tool('mcp__forms__ask', ADDRESS))
  t.same(address.input, { message: ADDRESS.message, url: ADDRESS.url })
  t.same(JSON.parse(await settle(address, 'deny')), { action: 'decline' })
})

t.test('a form is withdrawn when its server takes it back, and by Stop', async (t) => {
  const takenBack = await ask(tool('mcp__forms__ask', { ...FORM, withdrawWhen: join(cwd, 'withdraw') }))
  write(cwd, 'withdraw', '')
  t.equal((await agent.next('approval_withdrawn')).id, takenBack.id)
  await agent.next('turn_end')
  const stopped = await ask(tool('mcp__forms__ask', FORM))
  agent.handle({ type: 'interrupt' })
  t.equal((await agent.next('approval_withdrawn')).id, stopped.id)
  t.equal((await agent.next('turn_end')).reason, 'interrupted')
})
