import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { startProxy } from '../support/proxy.js'
import { attachShell, needsTmux, newShell, startTerminalServer } from '../support/terminal.js'
import { until } from '../support/wait.js'

const test = (name, run) => t.test(name, needsTmux, run)
const server = await startTerminalServer(t)

const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index).join('\n')

/** All that a user could tell two terminals apart by. */
function stateOf({ xterm }) {
  const { active } = xterm.buffer
  const look = (cell) =>
    [cell.getChars() || ' ', cell.getBgColor(), !!cell.isInverse(), !!cell.isUnderline()]
      .concat(cell.getChars().trim() ? [cell.getFgColor(), !!cell.isBold()] : [])
      .join()
  const lines = Array.from({ length: active.length }, (_, y) => {
    const line = active.getLine(y)
    return `${line.isWrapped} ${Array.from({ length: xterm.cols }, (_, x) => look(line.getCell(x))).join(' ')}`
  })
  return { type: active.type, cursor: [active.cursorX, active.cursorY], modes: xterm.modes, lines }
}

/** What is written before a second device attaches, and what after. */
const SCENES = {
  'scrollback with colours, wide characters and wrapped lines': [
    `\x1b[1;31mred\x1b[m \x1b[44mblue\x1b[m\n\x1b[42mto the end\nof two\x1b[m\n${'日本語'.repeat(9)}\n${numbers(1, 20)}\n` +
      `\x1b[38;2;1;2;3mtrue\x1b[m \x1b[4mu \x1b[m\n${'long '.repeat(12)}end\n%end 1 1 1\n%exit\n\x1b(0lqk\x1b(B`,
    'on',
  ],
  'a full-screen program with its modes and scroll region': [
    '\x1b[?1049h\x1b[8H\x1b[44m  bar  \x1b[m\x1b[?1h\x1b=\x1b[?1002h\x1b[?1006h\x1b[Htop\x1b[10Hbottom\x1b[3;6r\x1b[?6h\x1b[4h\x1b[?7l\x1b[2;5H',
    'a\nb\nc\nd\ne\nf',
  ],
  'a cursor past the last column': ['x'.repeat(40), 'next'],
  'half an escape sequence': ['plain \x1b[3', '5mpink'],
}

for (const [name, [before, after]] of Object.entries(SCENES)) {
  test(`a device that attaches later has the same as one that watched: ${name}`, async (t) => {
    const { id, cwd, shell } = await newShell(server, { cols: 40, rows: 10 })
    writeFileSync(join(cwd, 'before'), `\x1b[H\x1b[2J\x1b[3J${before}`)
    writeFileSync(join(cwd, 'after'), `${after}.`)
    const hasWritten = (text) => {
      const output = shell.frames.map((frame) => frame.text).join('')
      return output.replaceAll('\r\n', '\n').endsWith(text)
    }
    shell.enter('stty -echo; cat before; read; cat after; read')
    await until(() => hasWritten(before))
    const later = await attachShell(server, id)
    t.strictSame(stateOf(later), stateOf(shell))
    later.enter('')
    await Promise.all([shell, later].map((device) => device.shows(/\./)))
    t.strictSame(stateOf(later), stateOf(shell), 'and both go on alike')
  })
}

test('when a full-screen program ends, a device that came meanwhile gets what it hid', async (t) => {
  const { id, shell } = await newShell(server)
  shell.enter("seq 100; printf '\\e[?1049h\\e[?25lfull'; read; printf '\\e[?1049l'")
  await shell.shows(/^full$/m)
  const later = await attachShell(server, id)
  t.match(later.frames[0].text, '\x1b[?25l', 'the cursor is hidden')
  later.enter('')
  await later.prompt()
  t.match(later.text(), `\n${numbers(1, 100)}\nshell>`)
})

test('attaching and resizing in mid-output loses and repeats no line', async (t) => {
  const { id, shell } = await newShell(server)
  shell.enter('clear; for i in $(seq 2000); do echo $i; ((i % 50)) || sleep 0.02; done; echo end')
  await shell.shows(/^\d+$/m)
  const devices = [shell]
  for (const cols of [70, 60, 50]) devices.push(await attachShell(server, id, { cols, rows: 24 }))
  for (const device of devices) {
    await until(() => device.xterm.cols === 50 && device.text() === `${numbers(1, 2000)}\nend\nshell>`)
  }
  t.pass()
})

test('a flood passes a stalled device by, which can still stop it, and then has the scrollback', async (t) => {
  const proxy = await startProxy(t, server.url)
  const { cwd, shell } = await newShell(server, { url: proxy.url })
  proxy.stall()
  shell.enter('seq 300000; touch flooded; yes')
  await until(() => existsSync(join(cwd, 'flooded')), 'the program not to be held up')
  shell.type('\x03')
  await until(() => (shell.enter('touch stopped'), existsSync(join(cwd, 'stopped'))))
  shell.enter('clear; seq 3000; touch done')
  await until(() => existsSync(join(cwd, 'done')))

  proxy.restore()
  await until(() => shell.text().endsWith(`${numbers(1, 3000)}\nshell>`), 'the scrollback')
  t.ok(proxy.bytes.down < 200_000, `of megabytes, ${proxy.bytes.down} bytes were kept for it`)
  t.ok(await shell.pid())
})

test('a device that attaches later gets the background that a full-screen program erased with', async (t) => {
  const { id, cwd, shell } = await newShell(server)
  const program = `draw() { printf '\\e[?1049h\\e[44m\\e[2J\\e[Hblue'; }; trap draw WINCH; draw; while :; do read -t 0.1; done`
  writeFileSync(join(cwd, 'program'), program)
  shell.enter('bash program')
  await shell.shows(/^blue$/)
  const { xterm } = await attachShell(server, id)
  await until(() => xterm.buffer.active.getLine(20).getCell(70).getBgColor() === 4)
  t.strictSame([xterm.cols, xterm.rows], [80, 24])
})

test('devices that come and go at the same moment do the shell no harm', async (t) => {
  const { id, shell } = await newShell(server)
  const pid = await shell.pid()
  async function comeAndGo() {
    for (let round = 0; round < 5; round++) (await attachShell(server, id)).ws.terminate()
  }
  await Promise.all([1, 2, 3, 4].map(comeAndGo))
  t.equal(await (await attachShell(server, id)).pid(), pid)
})

test('a program is not held up by a server that was killed in mid-flood', async (t) => {
  const { id, cwd, shell } = await newShell(server)
  shell.enter('until [ -e killed ]; do seq 10000; done; seq 100000; touch done')
  await shell.shows(/^\d+$/m)
  await server.kill()
  writeFileSync(join(cwd, 'killed'), '')
  await until(() => existsSync(join(cwd, 'done')))
  await server.start()
  t.ok(await (await attachShell(server, id)).shows(/100000\nshell>$/))
})
