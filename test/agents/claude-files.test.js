import { Value } from '@sinclair/typebox/value'
import fc from 'fast-check'
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import t from 'tap'
import { LoggedEvent } from '#schemas/events.js'
import { MAX_AGENT_LINE_BYTES } from '#schemas/limits.js'
import open from '#src/agents/claude/outside/index.js'
import { append, brief, call, image, linesOf, reply, result, row, user, writeSession } from '../support/claude-files.js'
import { tempFolder } from '../support/folders.js'

/** `more` gives the events that were added since it was last called. */
function session(content) {
  const config = tempFolder()
  const outside = open({ CLAUDE_CONFIG_DIR: config })
  const file = writeSession(config, content)
  let bookmark
  async function more() {
    const events = []
    for await (const batch of outside.read({ agentSessionId: file.id, openInTerminal: true }, bookmark)) {
      events.push(...batch.events)
      if (batch.bookmark) bookmark = JSON.parse(JSON.stringify(batch.bookmark))
    }
    return events
  }
  return { ...file, more, describe: async () => (await outside.list())[0].describe() }
}

const text = (words) => ({ type: 'text', text: words })
const side = { isSidechain: true }
const asked = user('Count the files', side)
const SMALL = [
  { type: 'summary', summary: 'Of some other session' },
  user([image('AAAA'), text('Grüße, 世界 🙂\u2028second line')]),
  call('task', 'Task', { prompt: 'Count the files' }),
  asked,
  reply('Three', { ...side, parentUuid: asked.uuid }),
  result('task', [text('Three')]),
  call('read', 'Read', { file_path: 'a.png' }),
  result('read', [image('BBBB')]),
  row('attachment', { attachment: { type: 'queued_command', prompt: 'Be brief' } }),
  reply('Done'),
]

t.test("only the user's own words become their messages", async (t) => {
  const { more } = session([
    user('<local-command-caveat>Caveat</local-command-caveat>', { isMeta: true }),
    user(
      '<command-message>review is running…</command-message>\n<command-name>/review</command-name>\n<command-args>a <b></command-args>',
    ),
    user([text('The expanded command')], { isMeta: true }),
    user('<local-command-stdout>\u001b[1mBold\u001b[22m</local-command-stdout>'),
    row('system', { subtype: 'local_command', content: '/exit' }),
    user('<bash-input>ls</bash-input>'),
    user('<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>'),
    user([text('<ide_opened_file>a.js</ide_opened_file>'), text('Fix it\n<system-reminder>x</system-reminder>')]),
    user([text('[Request interrupted by user]')]),
    user('<task-notification>\n<status>completed</status>\n</task-notification>'),
    user('<task-notification>\n<status>completed</status>\n</task-notification>\nRead the output file to retrieve it'),
    user('Stop hook feedback:\nRun the tests'),
    user("A skill's text", { sourceToolUseID: 'a' }),
    user([{ type: 'tool_result' }, text('Tool loaded.')]),
    user('<task-notification>x</task-notification> What is this?', { origin: { kind: 'human' } }),
    user('From another session', { origin: { kind: 'peer' } }),
    user('This session is being continued', { isCompactSummary: true }),
    user('<command-name>/model</command-name>', { noCommandRan: true }),
    row('attachment', { attachment: { type: 'queued_command', commandMode: 'task-notification', prompt: 'Ended' } }),
    user('<div>My own markup</div> and a <system-reminder> in passing'),
    user('Warmup', side),
  ])
  t.same(brief(await more()), [
    'user_message /review a <b>',
    'notice Bold',
    'turn_end done',
    'user_message ! ls',
    'notice a\nb',
    'turn_end done',
    'user_message Fix it',
    'turn_end interrupted',
    'user_message <task-notification>x</task-notification> What is this?',
    'user_message <div>My own markup</div> and a <system-reminder> in passing',
  ])
})

t.test("subagents go under their calls, however Claude Code's version recorded them", async (t) => {
  const [one, two] = [user('Same', side), user('Same', side)]
  const { path, subagent, more } = session([
    call('a', 'Task', { prompt: 'Same' }),
    call('b', 'Task', { prompt: 'Same' }),
    one,
    two,
    reply('B', { ...side, parentUuid: two.uuid }),
    reply('A', { ...side, parentUuid: one.uuid }),
    call('flat', 'Task', { prompt: 'Flat' }),
    result('flat', 'For the model', { toolUseResult: { agentId: 'f', content: [text('Report')] } }),
    call('cut', 'Agent', { prompt: 'Never finished' }),
    call('noted', 'Agent', { prompt: 'Noted' }),
  ])
  append(join(dirname(path), 'agent-f.jsonl'), [reply('Flat', side)])
  append(subagent('agent-c.jsonl'), [user('Never finished', side), reply('Cut', side)])
  append(subagent('agent-n.jsonl'), [call('inner', 'Agent', {}, side)])
  append(subagent('agent-n.meta.json'), '{"toolUseId":"noted"}')
  t.same(brief(await more()), [
    'tool_call a',
    'tool_call b',
    'b: assistant_text B',
    'a: assistant_text A',
    'tool_call flat',
    'flat: assistant_text Flat',
    'tool_result Report',
    'tool_call cut',
    'cut: assistant_text Cut',
    'tool_call noted',
    'noted: tool_call inner',
  ])

  append(subagent('agent-i.jsonl'), [reply('Deep', side)])
  append(subagent('agent-i.meta.json'), '{"toolUseId":"inner"}')
  append(subagent('agent-n.jsonl'), [result('inner', 'Back', side)])
  const later = await more()
  t.same(brief(later).sort(), ['inner: assistant_text Deep', 'noted: tool_result Back'], 'and are followed')
  t.equal(later.find(({ type }) => type === 'tool_result').name, 'Agent')
})

t.test('a file reads the same with other line ends, a byte-order mark or blank lines', async (t) => {
  const plain = linesOf(SMALL)
  const original = session(plain)
  const expected = [await original.describe(), await original.more()]
  t.match(expected[0], { cwd: '/work/shop', title: /^Grüße, 世界 🙂/ })
  t.equal(expected[1].length, 8)
  for (const [name, saved] of Object.entries({
    crlf: plain.replaceAll('\n', '\r\n'),
    cr: plain.replaceAll('\n', '\r'),
    mark: `\ufeff${linesOf(SMALL.slice(1))}`,
    blank: `\n \n${plain.replaceAll('\n', ' \n\n')}`,
    unended: plain.trimEnd(),
  })) {
    const variant = session(saved)
    t.same([await variant.describe(), await variant.more()], expected, name)
  }
})

t.test('a line longer than a read is whole, wherever its characters fall', async (t) => {
  const long = '世🙂'.repeat(400_000)
  const file = session([user(long), reply('After')])
  t.ok((await file.describe()).title === long)
  t.ok(brief(await file.more()).join() === `user_message ${long},assistant_text After`)
})

t.test('a line past the limit is skipped and counted', async (t) => {
  const { path, more } = session([user('Before')])
  append(path, `{"type":"user","padding":"${'x'.repeat(MAX_AGENT_LINE_BYTES)}"}\n${linesOf([reply('After')])}`)
  t.match(brief(await more()), ['user_message Before', 'assistant_text After', 'notice Skipped 1 line of'])
})

t.test('read while it grows by any bytes, a file gives each event once', async (t) => {
  const bytes = Buffer.from(linesOf(SMALL))
  const whole = await session(bytes).more()
  const grows = fc.asyncProperty(fc.array(fc.nat(bytes.length), { maxLength: 12 }), async (cuts) => {
    const { path, more } = session('')
    const events = []
    let from = 0
    for (const to of [...cuts.sort((a, b) => a - b), bytes.length]) {
      append(path, bytes.subarray(from, (from = to)))
      events.push(...(await more()))
    }
    return JSON.stringify(events) === JSON.stringify(whole)
  })
  await t.resolves(fc.assert(grows, { seed: 1, numRuns: 30 }))
})

t.test('a file whose end was rewritten is read again from its start', async (t) => {
  const first = user('First')
  const { path, more } = session([first, reply('Withdrawn')])
  await more()
  writeFileSync(path, linesOf([first, reply('A longer reply in its place')]))
  t.same(brief(await more()), ['user_message First', 'assistant_text A longer reply in its place'])
})

t.test("a session's name is its title, and a file with no conversation has none", async (t) => {
  const named = (type, field, name) => ({ type, [field]: name })
  const titles = [named('custom-title', 'customTitle', 'Old'), named('custom-title', 'customTitle', 'The "new" name')]
  t.equal(
    (await session([...SMALL, ...titles, named('ai-title', 'aiTitle', 'Guess')]).describe()).title,
    'The "new" name',
  )
  t.equal((await session([user('<command-name>/model</command-name>'), user('Real')]).describe()).title, 'Real')
  t.equal(await session([user('<command-name>/clear</command-name>')]).describe(), undefined)
})

t.test('no damage to a file crashes the reader or gives a malformed event', async (t) => {
  const paths = (value, path = []) =>
    value && typeof value === 'object'
      ? Object.entries(value).flatMap(([key, item]) => [[...path, key], ...paths(item, [...path, key])])
      : []
  const deep = `${'['.repeat(20_000)}${']'.repeat(20_000)}`
  const values = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, null, [null], 'DEEP'))
  const edits = fc.array(fc.tuple(fc.constantFrom(...paths(SMALL)), values), { minLength: 1, maxLength: 8 })
  const flips = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 })
  const survives = fc.asyncProperty(edits, flips, async (edits, flips) => {
    const rows = structuredClone(SMALL)
    for (const [path, value] of edits) {
      const holder = path.slice(0, -1).reduce((object, key) => object?.[key], rows)
      if (holder && typeof holder === 'object') holder[path.at(-1)] = structuredClone(value)
    }
    const bytes = Buffer.from(linesOf(rows).replaceAll('"DEEP"', deep))
    for (const [at, byte] of flips) bytes[at % bytes.length] = byte
    const { more, describe } = session(bytes)
    const { cwd = '', title = '' } = (await describe()) ?? {}
    const logged = JSON.parse(JSON.stringify(await more())).map((event) => ({ pos: 1, ts: 1, ...event }))
    const sound = (event) =>
      Value.Check(LoggedEvent, event) &&
      typeof event.key === 'string' &&
      (event.files ?? []).every(({ mime, base64 }) => typeof mime === 'string' && typeof base64 === 'string')
    return typeof cwd === 'string' && typeof title === 'string' && logged.every(sound)
  })
  await t.resolves(fc.assert(survives, { seed: 1, numRuns: 200 }))
})

t.test("a preview gives way only to one of the session's own outputs, up to the limit", async (t) => {
  const { path, more } = session([user('Go')])
  const outputs = join(path.replace('.jsonl', ''), 'tool-results')
  const start = 'x'.repeat(2000)
  const secret = join(dirname(path), 'another', 'tool-results', 'secret.txt')
  append(secret, `${start}SECRET`)
  append(join(outputs, 'own.txt'), `${start}END`)
  append(join(outputs, 'huge.txt'), start + '\0'.repeat(MAX_AGENT_LINE_BYTES / 5))
  symlinkSync(secret, join(outputs, 'link.txt'))
  async function output(file, preview = start) {
    const tag = `<persisted-output>\nOutput too large. Full output saved to: ${file}\n\nPreview (first 2KB):\n${preview}\n...\n</persisted-output>`
    append(path, [result('a', tag)])
    return (await more()).at(-1)
  }
  t.equal((await output(join(outputs, 'own.txt'))).output, `${start}END`)
  for (const file of [
    secret,
    join(outputs, 'link.txt'),
    `${outputs}/../../another/tool-results/secret.txt`,
    join(outputs, 'gone.txt'),
  ])
    t.match((await output(file)).output, /Preview.*x\n\.\.\.\n$/s, file)
  t.match((await output(join(outputs, 'own.txt'), 'y'.repeat(2000))).output, 'yyy', 'a forged tag hides nothing')
  const note = (length) =>
    `Error: result (${length} characters) exceeds maximum allowed tokens. Output has been saved to ${join(outputs, 'own.txt')}.\nFormat`
  append(path, [result('b', note('2,003')), result('c', note('9,999'))])
  t.same(
    (await more()).map(({ output }) => output),
    [`${start}END`, note('9,999')],
    "an MCP tool's is told by its length",
  )
  const huge = await output(join(outputs, 'huge.txt'))
  t.ok(JSON.stringify(huge).length < MAX_AGENT_LINE_BYTES)
  t.match(huge.output.slice(-400), /\0\n\[The rest is too long to keep here\. .*huge\.txt\]$/)
})

t.test("the copy follows Claude Code's file, and gives back only what that lacks", async (t) => {
  const [config, folder] = [tempFolder(), tempFolder()]
  const outside = open({ CLAUDE_CONFIG_DIR: config })
  const [first, second, third, other] = ['1', '2', '3', '4'].map((text, n) =>
    user(text, { parentUuid: n ? 'p' : null }),
  )
  const { id, path, subagent } = writeSession(config, [first])
  append(subagent('agent-a.jsonl'), [second])
  const write = (...rows) => writeFileSync(path, linesOf(rows))
  const save = () => outside.save(id, folder)
  async function restoresTo(rows, what) {
    await outside.restore(id, folder)
    t.equal(readFileSync(path, 'utf8'), linesOf(rows), what)
  }
  await save()
  append(path, [second])
  await restoresTo([first, second], 'a newer file is left alone')
  await save()
  write(first)
  await save()
  await restoresTo([first, second], 'an older one is completed')
  write(third)
  await save()
  await restoresTo([first, second, third], 'one that was made again gets its beginning back')
  write(first, other)
  await save()
  rmSync(join(config, 'projects'), { recursive: true })
  await restoresTo([first, other], 'a rewritten end is followed')
  t.equal(readFileSync(subagent('agent-a.jsonl'), 'utf8'), linesOf([second]))
})
