import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { conversation, needsBrowser, openApp, reads, say, shareBrowser } from '../support/browser.js'
import { tempFolder } from '../support/folders.js'
import { numbered } from '../support/repository.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'
import { ESCAPES, QUESTIONS, sayEverywhere, variablesFor } from './support.js'
import { needsTmux, openTerminal } from './tmux.js'

shareBrowser(t)
const server = await startServer(t)
const test = (name, run, needs) => t.test(name, { ...needsTmux, ...needs }, run)
const times = (text, part) => text.split(part).length - 1

/** A session in mid-turn, attached in tmux. */
async function attached(t, fields) {
  const working = await server.working(fields)
  const terminal = await openTerminal(t, { env: variablesFor(server.data) })
  await terminal.enter(`holdfast attach ${working.id.slice(0, 6)}`)
  await terminal.shows('Working')
  return { ...working, terminal }
}

test(
  'a terminal and a browser take ten turns on one session, and show the same',
  async (t) => {
    const { id, agent, terminal } = await attached(t)
    const page = await openApp(t, server, { route: `/s/${id}` })
    await agent.end()
    const expected = []
    for (let turn = 1; turn <= 10; turn++) {
      const [message, reply] = [`Message ${turn}.`, `Reply ${turn}.`]
      await terminal.shows('/help')
      await (turn % 2 ? terminal.enter(message) : say(page, message))
      t.equal((await agent.take()).text, message)
      await agent.delta(`block-${turn}`, reply)
      await terminal.shows(reply)
      if (turn === 5) await server.restart('SIGKILL')
      await agent.text(reply, `block-${turn}`)
      await agent.end()
      await reads(page, reply)
      expected.push(message, reply)
    }
    await terminal.shows('/help')
    for (const text of [await terminal.text(), await conversation(page).innerText()])
      t.strictSame(text.match(/(Message|Reply) \d+\./g), expected)
  },
  needsBrowser,
)

test('escape sequences in any text do nothing to the terminal', async (t) => {
  const cwd = join(tempFolder(), `odd${ESCAPES}`)
  mkdirSync(cwd)
  const { id, agent, terminal } = await attached(t, { cwd })
  const log = join(tempFolder(), 'bytes')
  await terminal.tmux('set', '-g', 'set-clipboard', 'on', ';', 'pipe-pane', `cat >'${log}'`)
  await server.command(id, { type: 'configure', id: 'title', title: `title${ESCAPES}` })
  await server.command(id, { type: 'send', id: 'queued', text: `queued${ESCAPES}` })
  await sayEverywhere(agent, `text${ESCAPES}`)
  await terminal.shows('Run this command?')
  await terminal.paste(`pasted${ESCAPES}`)
  await terminal.shows('pasted␛]0;owned␇')
  await terminal.press('C-c', 'C-d')
  await terminal.prompt()
  await terminal.enter(`holdfast list; holdfast search owned; holdfast attach`)
  await terminal.shows('Attach to which')
  await terminal.press('Enter')
  await terminal.shows('Run this command?')

  t.match(await terminal.text(), /^shell> holdfast attach/)
  t.notMatch(await terminal.state('#{pane_title}'), 'owned')
  t.strictSame(
    [await terminal.state('#{alternate_on}'), await terminal.tmux('list-buffers', '-F', '#{buffer_size}')],
    ['0', `${Buffer.byteLength(`pasted${ESCAPES}`)}\n`],
  )
  const bytes = await until(() => times(readFileSync(log, 'utf8'), '?2004h') === 2 && readFileSync(log, 'utf8'))
  // oxlint-disable no-control-regex
  const ours = /\x1b[78]|\x1b\[(\?(7|25|2004|2026)[hl]|\d+[AG]|2K|J|([0-3]|2[23]|3\d)m)/g
  t.notMatch(bytes.replace(ours, ''), /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]/)
})

test('requests, questions and plans are shown whole and answered', async (t) => {
  const { id, agent, terminal } = await attached(t)
  await terminal.type('half a thought')
  await terminal.shows('half a thought')
  await agent.ask('long', { input: { command: numbered(3000, 'echo') } })
  await terminal.shows(/lines of it are above[^]*Tab answers the request/)
  t.equal((await terminal.text()).match(/^ {2}\$ echo \d+$/gm).length, 3000)
  await terminal.press('Tab', 'Enter', 'Down', 'Enter')
  t.match(await agent.next('answer'), { approvalId: 'long', optionId: 'yes' })
  await terminal.shows(/Allowed by Terminal on[^]*› half a thought/)
  await terminal.press('C-c')
  await terminal.shows(/^›$/m)

  await agent.ask('edit', {
    name: 'Edit',
    input: { file_path: 'cart.js', old_string: 'same\nold', new_string: 'same\nnew' },
  })
  await agent.ask('ask', QUESTIONS)
  await terminal.shows(/cart.js\n {4}same\n {2}- old\n {2}\+ new\n[^]*1 more after this/)
  await terminal.enter('Not there')
  t.match(await agent.next('answer'), { optionId: 'no', message: 'Not there' })
  await terminal.shows('Which database? (1 of 2)')
  await terminal.enter('２')
  await terminal.enter('1, fuzzing')
  t.strictSame((await agent.next('answer')).answers, {
    'Which database?': 'PostgreSQL',
    'Which checks?': ['Tests', 'fuzzing'],
  })

  await agent.ask('plan', { kind: 'plan', input: { plan: '1. Write the test' } })
  await terminal.shows(/Go ahead with this plan\?\n {2}1. Write the test/)
  await terminal.type('Shorter')
  await terminal.shows('sends the plan back')
  await server.command(id, { type: 'answer', id: 'elsewhere', approvalId: 'plan', optionId: 'yes' })
  t.notMatch(await terminal.shows(/Approved by Test[^]*› Shorter/), 'Go ahead')
})

test('a message can be pasted, queued, steered and taken back, and the turn stopped', async (t) => {
  const { agent, terminal } = await attached(t)
  await terminal.paste('一行目\n\tsecond line\n\x1b[')
  await terminal.shows('second line')
  await terminal.press('M-Enter')
  await terminal.type('漢字👍x')
  await terminal.press('BSpace', 'BSpace', 'Left')
  await terminal.shows(/^ {2}漢字$/m)
  t.ok(await until(async () => (await terminal.state('#{cursor_x}')) === '4'))
  await terminal.press('C-s')
  t.equal((await agent.take()).text, '一行目\n\tsecond line\n\x1b[\n漢字')
  await terminal.shows('(Steered.)')

  await terminal.enter('keep')
  await terminal.enter('regret')
  await terminal.shows(/Queued: keep\n {2}Queued: regret/)
  await terminal.enter('/cancel')
  await terminal.shows(/Queued: keep\n\n› regret/)
  await terminal.press('C-c', 'Escape')
  await agent.next('interrupt')
  await agent.end('interrupted')
  await terminal.shows(/Stopped[^]*Paused: keep/)
  await terminal.enter('/resume')
  t.equal((await agent.take()).text, 'keep')
})

test('a long reply goes into the scrollback once, through resizes', async (t) => {
  const { agent, terminal } = await attached(t)
  const sentence = `${'長い文 and words '.repeat(6)}tail`
  let text = ''
  await terminal.type('typed '.repeat(11))
  for (const [round, columns] of [40, 100, 61].entries()) {
    const piece = `${numbered(40, `round${round}`)}${sentence}${round}`
    await agent.delta('reply', `\n${piece}`)
    text += `\n${piece}`
    await terminal.shows(`tail${round}`)
    await terminal.resize(columns)
    await terminal.type(`#${round}`)
    await terminal.shows(`${round}\n  Enter queues`)
  }
  await agent.text(text, 'reply')
  await agent.end()
  await terminal.shows('/help')
  const all = await terminal.text()
  t.strictSame(all.match(/round\d \d+/g), text.match(/round\d \d+/g))
  t.strictSame(
    ['長', 'tail', 'typed', 'Working'].map((part) => times(all.replace(/\n */g, ''), part)),
    [18, 3, 11, 0],
  )
})

test('Tab completes a file after @', async (t) => {
  const { session, agent, terminal } = await attached(t)
  writeFileSync(join(session.cwd, 'my cart.ts'), '')
  await agent.end()
  await terminal.shows('/help')
  await terminal.type('See @crt')
  await terminal.shows('› my cart.ts')
  await terminal.press('Tab')
  await terminal.enter('please')
  t.equal((await agent.take()).text, 'See @"my cart.ts" please')
})
