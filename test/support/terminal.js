import headless from '@xterm/headless'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from './folders.js'
import { needs } from './programs.js'
import { startServer } from './server.js'
import { openSocket } from './socket.js'
import { until } from './wait.js'

export const needsTmux = needs('tmux')

/** A server in terminal mode, whose shells are bash with the prompt `shell> `. */
export function startTerminalServer(t, { home = tempFolder(), env, flags, ...options } = {}) {
  writeFileSync(join(home, '.bash_profile'), "PS1='shell> '; unset HISTFILE\n")
  const terminal = { flags: { terminal: true, ...flags }, env: { SHELL: '/bin/bash', ...env } }
  return startServer(t, { home, ...terminal, ...options })
}

/** A device on a session's shell, with an xterm of its own. `url` is where it finds the server, such as a proxy. */
export async function attachShell(server, id, { url = server.url, token = server.token, ...size } = {}) {
  const xterm = new headless.Terminal({ allowProposedApi: true, scrollback: 10_000, logLevel: 'off' })
  const path = `/v1/sessions/${id}/terminal/socket?${new URLSearchParams(size)}`
  const raw = await openSocket(url + path, { authorization: `Bearer ${token}` })
  const { ws, frames, closed } = raw
  const send = (frame) => ws.send(JSON.stringify(frame))
  const lines = (from) => {
    const { active } = xterm.buffer
    const all = Array.from({ length: active.length - from }, (_, row) => active.getLine(from + row))
    return all.map((line) => line.translateToString().trimEnd())
  }

  const shell = {
    xterm,
    ws,
    frames,
    closed,
    sees: (fields) => raw.sees(fields),
    send,
    /** How many whole pictures it has drawn. */
    pictures: 0,
    type: (text) => send({ type: 'terminal_input', text }),
    enter: (text) => shell.type(`${text}\r`),
    screen: () => lines(xterm.buffer.active.baseY).join('\n').trimEnd(),
    /** The scrollback and the screen. */
    text: () => lines(0).join('\n').trimEnd(),
    /** Waits until the screen matches, and resolves with the match. */
    shows: (pattern) =>
      until(() => shell.screen().match(pattern), String(pattern)).catch((error) => {
        throw new Error(`${error.message} in:\n${shell.screen()}`)
      }),
    prompt: () => shell.shows(/shell>$/),
    pid: async () => (shell.enter('clear; echo "pid $$."'), Number((await shell.shows(/pid (\d+)\.\nshell>$/))[1])),
  }

  function draw({ type, text, cols, rows, mark, last }) {
    if (!mark) return
    if (type === 'terminal_screen') xterm.resize(cols, rows)
    xterm.write(text, () => {
      if (last) shell.pictures++
      send({ type: 'terminal_drawn', mark })
    })
  }
  frames.forEach(draw)
  ws.on('message', () => draw(frames.at(-1)))
  await until(() => shell.pictures, 'the first picture')
  return shell
}

/** A new session, and its shell at the prompt. */
export async function newShell(server, { cwd = tempFolder(), ...options } = {}) {
  const { id } = await server.createSession({ cwd })
  const shell = await attachShell(server, id, options)
  await shell.prompt()
  return { id, cwd, shell }
}
