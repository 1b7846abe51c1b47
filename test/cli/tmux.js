import { execFile, execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { tempFolder } from '../support/folders.js'
import { needs } from '../support/programs.js'
import { bareEnv, BIN } from '../support/server.js'
import { until } from '../support/wait.js'

export const needsTmux = needs('tmux')

/**
 * A shell in a tmux of its own, with a bare environment and a `holdfast` command, which leaves its process id in
 * `pidFile`. It ends with the test.
 */
export async function openTerminal(t, { env, cwd = tempFolder(), columns = 80, rows = 24 } = {}) {
  const folder = tempFolder()
  const pidFile = join(folder, 'pid')
  writeFileSync(
    join(folder, 'holdfast'),
    `#!/bin/sh\necho $$ >'${pidFile}'\nexec '${process.execPath}' '${BIN}' "$@"\n`,
    { mode: 0o700 },
  )
  env = {
    ...bareEnv(),
    LANG: 'C.UTF-8',
    SHELL: '/bin/sh',
    PS1: 'shell> ',
    PATH: `${folder}:${process.env.PATH}`,
    ...env,
  }
  const tmux = async (...args) =>
    (
      await promisify(execFile)('tmux', ['-u', '-f', '/dev/null', '-S', join(folder, 'socket'), ...args], {
        env,
        maxBuffer: Infinity,
      })
    ).stdout
  const size = ['-x', String(columns), '-y', String(rows)]
  await tmux('set', '-g', 'history-limit', '20000', ';', 'new-session', '-d', ...size, '-c', cwd, 'sh', '-i')
  t.teardown(() => tmux('kill-server'))

  const terminal = {
    tmux,
    pidFile,
    /** The scrollback and the screen. */
    text: async () => (await tmux('capture-pane', '-p', '-S', '-')).trimEnd(),
    screen: async () => (await tmux('capture-pane', '-p')).trimEnd(),
    state: async (format) => (await tmux('display', '-p', format)).trimEnd(),
    press: (...keys) => tmux('send-keys', ...keys),
    type: (text) => tmux('send-keys', '-l', '--', text),
    enter: (text) => tmux('send-keys', '-l', '--', text, ';', 'send-keys', 'Enter'),
    async paste(text) {
      writeFileSync(join(folder, 'paste'), text)
      await tmux('load-buffer', join(folder, 'paste'), ';', 'paste-buffer', '-p')
    },
    /** Resolves once the program has been told, which tmux may put off for a while. */
    async resize(width) {
      await tmux('resize-window', '-x', String(width))
      const tty = await terminal.state('#{pane_tty}')
      await until(() => execFileSync('sh', ['-c', 'stty size <"$0"', tty]).includes(` ${width}\n`), 'the resize')
    },
    /** Waits until the screen has this text, and resolves with the screen. */
    async shows(wanted) {
      let screen
      const matches = () => (typeof wanted === 'string' ? screen.includes(wanted) : wanted.test(screen))
      // Each look starts a process, so there is a longer pause between them.
      const has = async () => ((screen = await terminal.screen()), matches() || sleep(40))
      await until(has, String(wanted)).catch((error) => Promise.reject(new Error(`${error.message} in:\n${screen}`)))
      return screen
    },
    prompt: () => terminal.shows(/shell>$/),
  }
  await terminal.prompt()
  return terminal
}
