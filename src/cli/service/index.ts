import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { safeText } from '../../../lib/safe-text.ts'
import { catalog } from '../../agents/catalog.ts'
import { createApp } from '../../app.ts'
import { askLocal, commandFile } from '../local-server.ts'
import { note, print } from '../output.ts'
import { loadSettings, saveSettings, SETTINGS, variableOf, type Flags, type Settings } from '../settings.ts'
import { stopServer } from '../stop.ts'
import { serviceEnv } from './environment.ts'
import { launchd } from './launchd.ts'
import { systemd } from './systemd.ts'

const TIMEOUT_MS = 30_000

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
    await (await createApp({ ...settings, data, database: undefined })).close()
  } finally {
    rmSync(data, { recursive: true, force: true })
  }
}

/** The flags are saved as settings, so that the service and every other command agree on them. */
export async function install(flags: Flags) {
  const { data, ...settings } = loadSettings(flags)
  // `--pass-env` adds to the names that are saved.
  const passEnv = [...new Set([...(loadSettings({ data }).passEnv ?? []), ...(settings.passEnv ?? [])])]
  const system = manager()
  await tryOut(settings)
  mkdirSync(data, { recursive: true, mode: 0o700 })
  // The database's password must stay out of the service's definition, which others can list.
  const isSaved = (key: string) => key in flags || key === 'database'
  await saveSettings(data, Object.fromEntries(Object.entries({ ...settings, passEnv }).filter(([key]) => isSaved(key))))
  const agents = (await catalog({ ...settings, env: process.env })).map(({ name }) => name)
  // A setting that was given as a flag is left out, since its variable would override the saved value.
  const own = Object.keys(SETTINGS)
    .filter((key) => !isSaved(key))
    .map(variableOf)
  const env = serviceEnv(process.env, agents, [...own, ...passEnv])
  for (const name of passEnv)
    if (!(name in env)) note(`${name} is not set in this shell, so the service does not get it.`)
  await stopServer(data)
  const command = [process.execPath, commandFile(), 'serve', '--data', data]
  const notes = system.install({ command, data, env })

  for (const deadline = Date.now() + TIMEOUT_MS; !(await askLocal(data, 'GET', '/healthz')); await sleep(50)) {
    if (Date.now() > deadline)
      throw new Error(['The service is installed, but its server did not start.', ...notes].join('\n'))
  }
  print(
    [
      'Holdfast runs as a service. `holdfast pair` connects a browser or a phone.',
      ...notes,
      `It has these variables of this shell: ${Object.keys(env).sort().join(', ')}`,
      'To add one, run this again with --pass-env NAME.',
    ].map(safeText),
  )
}

export function uninstall() {
  manager().uninstall()
  print('The service is removed. Your data is kept, and `holdfast stop` ends any agent that still runs.')
}
