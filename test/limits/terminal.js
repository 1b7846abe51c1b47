import { TERMINAL_LIMITS } from '#schemas/limits.js'
import { attachShell, newShell } from '../support/terminal.js'
import { until } from '../support/wait.js'
import { constant } from './agents.js'

const size = (field) => async (t, limit, server) => {
  const { shell } = await newShell(server, { cols: 80, rows: 24 })
  const resize = (value) => shell.send({ type: 'terminal_resize', cols: 80, rows: 24, [field]: value })
  resize(limit)
  await shell.sees({ type: 'terminal_screen', [field]: limit })
  resize(limit + 1)
  t.match(await shell.sees({ type: 'error' }), { message: `\`${field}\`` })
}

export const TERMINAL = {
  Columns: size('cols'),
  Rows: size('rows'),
  async 'Keys or pasted text in one frame'(t, limit, server) {
    const { shell } = await newShell(server)
    shell.enter(`stty raw -echo; echo "$((1 + 1)) ready"; head -c ${limit} | tr -d x | wc -c | sed 's/$/ strays/'`)
    await shell.shows(/2 ready/)
    for (const type of ['terminal_input', 'terminal_paste']) shell.send({ type, text: 'y'.repeat(limit + 1) })
    shell.type('x'.repeat(limit))
    t.equal((await shell.shows(/(\d+) strays/))[1], '0')
    await until(() => shell.frames.filter(({ type }) => type === 'error').length === 2, 'both refusals')
  },
  'A paste in the app': constant(TERMINAL_LIMITS.paste),
  async 'Lines of scrollback'(t, limit, server) {
    const { id, shell } = await newShell(server, { cols: 80, rows: 24 })
    shell.enter(`seq ${2 * limit}`)
    await shell.shows(new RegExp(`^${2 * limit}\\nshell>$`, 'm'))
    const kept = (await attachShell(server, id)).xterm.buffer.active.baseY
    // tmux drops a tenth at a time.
    t.ok(kept <= limit && kept >= 0.9 * limit, `${kept} lines`)
  },
}
