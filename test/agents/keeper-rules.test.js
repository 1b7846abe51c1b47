import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import t from 'tap'
import { Backlog } from '#src/keeper/process/backlog.js'
import { buildId } from '#src/keeper/link/runner.js'
import { deltaCutter, draftsAfter } from '#src/keeper/drafts.js'
import { lineSplitter, toEntryLine, toLine } from '#src/keeper/lines.js'
import { OpenWork } from '#src/keeper/process/open-work.js'
import { tempFolder } from '../support/folders.js'
import { delta, turnEnd } from '../support/keeper.js'

const holds = (t, property) => t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 200 }))
const awkwardText = fc.string({ unit: fc.constantFrom('a', '\n', '\r', '\u2028', 'é', '🎉'), maxLength: 30 })
const cutPoints = fc.array(fc.nat(100))
const cutAt = (whole, points) =>
  [0, ...points.toSorted((a, b) => a - b)].map((start, index, starts) => whole.slice(start, starts[index + 1]))

t.test('lines come back as they were, wherever the bytes are cut', async (t) => {
  const property = fc.property(fc.array(awkwardText), cutPoints, (texts, points) => {
    const lines = texts.map((text) => toLine({ text }))
    const read = cutAt(Buffer.from(lines.join('')), points)
      .flatMap(lineSplitter())
      .map(String)
    return read.length === lines.length && read.every((line, index) => `${line}\n` === lines[index])
  })
  holds(t, property)
})

t.test('a large entry is encoded in pieces, to the same value', async (t) => {
  const entry = { seq: 1, event: { input: ['a"\n🎉'.repeat(300_000), 'short', { text: '\\語'.repeat(150_000) }] } }
  assert.deepEqual(JSON.parse(lineSplitter()(toEntryLine(entry))[0]), entry)
  t.throws(() => toEntryLine({ text: '\0'.repeat(6_000_000) }), { code: 'output_too_large' }, 'escapes count')
})

t.test('deltas are short and whole, wherever the agent cut its text', async (t) => {
  const property = fc.property(awkwardText, cutPoints, fc.constantFrom(0, 40_000), (start, points, repeats) => {
    const text = start + '🎉'.repeat(repeats)
    const pieces = cutAt(text, points)
      .map((part) => delta('a', part))
      .flatMap(deltaCutter())
      .map((piece) => piece.text)
    return pieces.join('') === text && pieces.every((piece) => piece.isWellFormed() && piece.length <= 32 * 1024)
  })
  holds(t, property)
})

t.test('a reset happens once, even with no text, and drops a held half', async (t) => {
  const cut = deltaCutter()
  t.same(cut(delta('a', '\ud83c')), [])
  t.same(cut(delta('a', '', { reset: true })), [delta('a', '', { reset: true })])
  t.match(cut(delta('a', 'x'.repeat(40_000), { reset: true })), [{ reset: true }, { reset: undefined }])
})

t.test("a draft lasts until its block, its dropping or its turn's end; a subagent's outlasts the turn", async (t) => {
  let drafts = []
  const after = (...events) => {
    drafts = events.reduce(draftsAfter, drafts)
    return drafts.map(({ id, text }) => `${id}:${text}`)
  }
  const begun = [delta('a', '1'), delta('b', '2'), delta('c', '3'), delta('d', '4', { parent: 'call' })]
  t.same(after(...begun, delta('a', '5'), delta('b', '6', { reset: true })), ['a:15', 'b:6', 'c:3', 'd:4'])
  t.same(after({ type: 'thinking', id: 'a', text: '15' }, { type: 'draft_dropped', id: 'b' }), ['c:3', 'd:4'])
  t.same(after(turnEnd), ['d:4'])
})

t.test('a confirmation that is old, or ahead of the output, loses nothing', async (t) => {
  const backlog = new Backlog()
  const seqs = () => backlog.after(backlog.confirmed).map((line) => JSON.parse(line).seq)
  for (const id of 'abc') backlog.add({ type: 'handed', id })
  backlog.confirm(2)
  backlog.confirm(1)
  t.same(seqs(), [3])
  backlog.confirm(99)
  backlog.add({ type: 'handed', id: 'd' })
  t.same(seqs(), [4])
})

t.test('deltas that no server has read become one, and a line that has been read never changes', async (t) => {
  const step = fc.oneof(
    fc.record({ id: fc.constantFrom('a', 'b'), text: awkwardText, reset: fc.constantFrom(undefined, true) }),
    fc.constantFrom('read', 'confirm'),
  )
  holds(
    t,
    fc.property(fc.array(step, { size: 'medium' }), (steps) => {
      const [backlog, said, lines] = [new Backlog(), [], []]
      for (const each of [...steps, 'read']) {
        if (each === 'read') lines.push(...backlog.after(lines.length))
        else if (each === 'confirm') backlog.confirm(lines.length - 1)
        else {
          const event = delta(each.id, each.text, { reset: each.reset })
          said.push(event)
          backlog.add({ type: 'event', event })
        }
      }
      const heard = lines.map((line) => JSON.parse(line).event)
      assert.deepEqual(heard.reduce(draftsAfter, []), said.reduce(draftsAfter, []))
      assert.deepEqual(backlog.after(backlog.confirmed), lines.slice(backlog.confirmed))
    }),
  )

  const backlog = new Backlog()
  for (let count = 0; count < 5000; count++) backlog.add({ type: 'event', event: delta('a', '12345678') })
  const sizes = backlog.after(0).map((line) => JSON.parse(line).event.text.length)
  t.strictSame(sizes, [32_768, 7232])
})

t.test('an unread prompt, a turn, an approval or a background task each keep an agent from being idle', async (t) => {
  const work = new OpenWork()
  const after = (...events) => {
    for (const event of events) work.apply(event)
    return { idle: work.idle, active: work.active }
  }
  work.prompted('m')
  t.same(after(), { idle: false, active: false })
  t.same(after({ type: 'returned', messageId: 'm' }), { idle: true, active: false })
  t.same(after({ type: 'turn_start' }), { idle: false, active: true })
  t.same(after({ type: 'approval_request', id: 'a', background: true }, turnEnd), { idle: false, active: true })
  t.same(after({ type: 'approval_withdrawn', id: 'a' }), { idle: true, active: false })
  t.same(after({ type: 'background', count: 1 }), { idle: false, active: false })
  t.same(after({ type: 'background', count: 0 }), { idle: true, active: false })
})

t.test('the build id follows the code and its dependencies, not when or where it was built', async (t) => {
  function built(code, manifest) {
    const root = tempFolder()
    for (const folder of ['schemas', 'plugins', 'src/agents/one'])
      mkdirSync(join(root, 'dist', folder), { recursive: true })
    writeFileSync(join(root, 'dist/src/agents/one/adapter.js'), code)
    writeFileSync(join(root, 'package.json'), manifest)
    return buildId(root)
  }
  t.equal(built('1', '{}'), built('1', '{}'))
  t.not(built('2', '{}'), built('1', '{}'))
  t.not(built('1', '{"dependencies":{}}'), built('1', '{}'))
})

t.test('a keeper loads no plugin, no package and nothing of the link', async (t) => {
  const loaded = new Set([import.meta.resolve('#src/keeper/main.js')])
  for (const url of loaded) {
    const source = url.startsWith('file:') ? readFileSync(new URL(url), 'utf8') : ''
    for (const [, name] of source.matchAll(/^(?:import|export) (?:[^;]* from )?['"](.+)['"];$/gm))
      if (!name.startsWith('node:')) loaded.add(name.startsWith('.') ? new URL(name, url).href : name)
  }
  t.ok(loaded.has(import.meta.resolve('#lib/drafts.js')))
  const foreign = [...loaded].filter(
    (url) => !url.startsWith('file:') || /\/dist\/(plugins|src\/keeper\/link)\//.test(url),
  )
  t.strictSame(foreign, [])
})
