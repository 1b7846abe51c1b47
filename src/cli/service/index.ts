import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { createApp } from '../../app.ts'
import { askLocal } from '../local-server.ts'
import { print } from '../output.ts'
import { loadSettings, saveSettings, type Flags, type Settings } from '../settings.ts'
import { stopServer } from '../stop.ts'
import { safe } from '../text/safe.ts'
import { launchd } from './launchd.ts'
import { systemd } from './systemd.ts'

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url))
const PATIENCE_MS = 30_000

/** What belongs to one terminal, login or parent program, and would be wrong in a service. */
const PASSING =
  /^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|STY|TERM(_.*)?|TMUX(_PANE)?|SSH_(CLIENT|CONNECTION|TTY)|GPG_TTY|XDG_SESSION_.*|XPC_.*|SECURITYSESSIONID|INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET|npm_.*|CLAUDECODE|CLAUDE_CODE_ENTRYPOINT|KEPT_BY_HOLDFAST)$/

function lasts(name: string, value: string) {
  // An agent's socket in a temporary folder ends with the login that made it.
  if (name === 'SSH_AUTH_SOCK') return !/^(\/private)?\/(tmp|var\/run\/com\.apple)/.test(value)
  return /^[a-z_]\w*$/i.test(name) && !PASSING.test(name)
}

const lastingEnv = (env: NodeJS.ProcessEnv) =>
  Object.fromEntries(Object.entries(env).flatMap(([name, value = '']) => (lasts(name, value) ? [[name, value]] : [])))

function manager() {
  if (process.platform === 'win32') throw new Error('On Windows, have Task Scheduler run `holdfast serve` at log-on.')
  const chosen = process.platform === 'darwin' ? launchd : systemd
  chosen.check()
  return chosen
}

/** Throws what the service would, while the old settings and the old server are still there. */
async function tryOut(settings: Omit<Settings, 'data'>) {
  const data = mkdtempSync(join(tmpdir(), 'holdfast-'))
  try {
    await (await createApp({ ...settings, data })).close()
  } finally {
    rmSync(data, { recursive: true, force: true })
  }
}

/** The flags are saved as settings, so that the service and every other command agree on them. */
export async function install(flags: Flags) {
  const { data, ...settings } = loadSettings(flags)
  const system = manager()
  await tryOut(settings)
  mkdirSync(data, { recursive: true, mode: 0o700 })
  await saveSettings(data, Object.fromEntries(Object.entries(settings).filter(([key]) => key in flags)))
  await stopServer(data)
  const command = [process.execPath, MAIN, 'serve', '--data', data]
  const notes = system.install({ command, data, env: lastingEnv(process.env) })

  for (const deadline = Date.now() + PATIENCE_MS; !(await askLocal(data, 'GET', '/healthz')); await sleep(50)) {
    if (Date.now() > deadline)
      throw new Error(['The service is installed, but its server did not start.', ...notes].join('\n'))
  }
  print(['Holdfast runs as a service. `holdfast pair` connects a browser or a phone.', ...notes].map(safe))
}

export function uninstall() {
  manager().uninstall()
  print('The service is removed. Your data is kept, and `holdfast stop` ends any agent that still runs.')
}
