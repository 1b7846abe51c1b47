import '../support/fresh-build.js'
import fc from 'fast-check'
import t from 'tap'
import { Editor } from '#src/cli/chat/editor.js'
import { chop, clip, table, widthOf, wrap } from '#src/cli/text/layout.js'
import { ScrollbackWriter } from '#src/cli/text/scrollback-writer.js'
import { callRows } from '#src/cli/text/tools.js'
import { createViewer, initialState, reduce } from '#src/client/index.js'
import { envelope, event, init } from '../client/support.js'

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 7, numRuns: 200 })
const textOf = (...pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' }).map((all) => all.join(''))
const MIXED = ['a', 'word', ' ', '漢', 'ｗ', 'e\u0301', '👩‍💻', '🇯🇵', '❤️']
const PAGE = { width: 30, cwd: '/project', full: false }

t.test('text is measured in cells', async (t) => {
  t.strictSame(MIXED.map(widthOf), [1, 4, 1, 2, 2, 1, 2, 2, 2])
  t.equal(clip('漢字漢字', 6), '漢字…')
  const columns = [
    { heading: 'A', cell: (row) => row, wants: 3 },
    { heading: 'B', cell: () => 'x' },
  ]
  t.strictSame(table(columns, ['漢字漢字', 'a'], 8), ['A      B', '漢字…  x', 'a      x'])
})

t.test('a broken line fits, and loses nothing', async (t) => {
  check(textOf(...MIXED), fc.integer({ min: 2, max: 20 }), (text, width) => {
    const [chopped, wrapped] = [chop(text, width), wrap(text, width)]
    const fits = [...chopped, ...wrapped].every((row) => widthOf(row) <= width && !/^[\p{M}\p{Cf}]/u.test(row))
    return fits && chopped.join('') === text && wrapped.join('').replaceAll(' ', '') === text.replaceAll(' ', '')
  })
  t.strictSame(wrap('one \x1b[1mtwo three\x1b[22m', 9, '- '), ['- one \x1b[1mtwo\x1b[22m', '  \x1b[1mthree\x1b[22m'])
})

/** A writer, and what it has written after each batch of frames. */
function writing() {
  const [writer, viewer, rows] = [new ScrollbackWriter(), createViewer(), []]
  let state = reduce(initialState, envelope([init]))
  return (...frames) => {
    state = frames.reduce(reduce, state)
    rows.push(...writer.take(viewer(state), PAGE))
    return rows
  }
}
const delta = (text, fields) => ({ type: 'text_delta', id: 'a', kind: 'assistant_text', text, ...fields })
const block = (text) => event(2, 'assistant_text', { id: 'a', text })

t.test('a reply reads the same however it was cut into deltas', async (t) => {
  const markdown = textOf('\n', '\n', '```\n', '| a | 漢 |\n', '|-|-|\n', '- ', '# ', ' ', 'some words ', '\r\n')
  check(markdown, fc.integer({ min: 1, max: 12 }), (text, size) => {
    const hear = writing()
    for (let at = 0; at < text.length; at += size) hear(delta(text.slice(at, at + size)))
    const seen = (rows) => rows.map((row) => row.trimEnd()).join('\n')
    return seen(hear(block(text))) === seen(writing()(block(text)))
  })
  t.strictSame(writing()(delta('done\nnot yet')), ['', '  done'])
})

t.test('text that the agent takes back after it was printed is marked', async (t) => {
  const after = (...frames) => {
    const hear = writing()
    hear(delta('first\n'))
    return frames
      .map((frame) => hear(frame))
      .at(-1)
      .join(' ')
      .replace(/ +/g, ' ')
  }
  t.match(after({ type: 'draft_dropped', id: 'a' }), /first .*withdrew/)
  t.match(after(delta('second', { reset: true }), block('second')), /first .*started again\.\) second$/)
  t.match(after(block('first'), event(3, 'retracted', { ids: ['a'] })), /first .*withdrew/)
})

t.test('a request hides nothing of its input, whatever shape that has', async (t) => {
  const shown = (name, input) => callRows(name, input, '/project', 80).join('\n')
  t.match(shown('Bash', { command: ['rm', '-r'], dangerouslyDisableSandbox: true }), /"rm"[^]*disable sandbox: true/)
  t.match(shown('Write', { file_path: '/etc/x', content: { odd: 'shape' } }), /\/etc\/x[^]*shape/)
  t.match(shown('MultiEdit', { edits: [{ old_string: 'a', new_string: ['odd'] }] }), 'odd')
  t.match(shown('Patch', { edits: [{ file_path: 'a', new_string: ['odd'] }, 'stray'] }), /odd[^]*stray/)
  t.match(shown('Other', 'bare'), 'bare')
  t.equal(shown('Other', null), '')
})

t.test("the editor's cursor stays on its character through any keys", async (t) => {
  const names = [
    'left',
    'right',
    'up',
    'down',
    'home',
    'end',
    'backspace',
    'delete',
    'ctrl-w',
    'alt-f',
    'ctrl-k',
    'ctrl-u',
  ]
  const press = fc.oneof(
    fc.constantFrom(...names).map((name) => ({ name })),
    textOf(...MIXED, '\n', '\t').map((text) => ({ name: 'text', text })),
  )
  check(fc.array(press, { maxLength: 20 }), (presses) => {
    const editor = new Editor()
    for (const each of [...presses, { name: 'text', text: '¤' }, { name: 'left' }]) editor.handle(each)
    const { rows, cursor } = editor.frame('>', 12, 4)
    const fits = rows.length <= 4 && rows.every((row) => widthOf(row) <= 12)
    return (
      fits &&
      editor.text.isWellFormed() &&
      rows[cursor.row].includes('¤') &&
      widthOf(rows[cursor.row].split('¤')[0]) === cursor.column
    )
  })
  t.pass()
})
