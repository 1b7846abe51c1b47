import { spawn, spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import type { KeeperFiles } from './files.ts'
import { reap } from './processes.ts'

export interface Watchdog {
  /** Ends every process of the agent. */
  endAgent(): Promise<void>
  /** Ends the keeper, once the agent is gone. */
  exit(): never
}

/** Sees to it that this keeper's processes do not outlive it, even if it is killed while no server runs. */
export function startWatchdog(files: KeeperFiles): Watchdog {
  if (process.platform === 'win32') return windowsWatchdog
  const reaper = fileURLToPath(new URL('reaper.js', import.meta.url))
  // `read` returns when the pipe closes, which the kernel does however the keeper ends.
  const shell = spawn(
    '/bin/sh',
    ['-c', 'read -r _; exec "$@"', 'holdfast-watchdog', process.execPath, reaper, files.record],
    {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    },
  )
  return {
    endAgent: () => reap(files, shell.pid ? [shell.pid] : []),
    exit() {
      shell.kill('SIGKILL')
      process.exit()
    },
  }
}

/** Untested. If the keeper is killed, Windows itself ends its direct children: Node puts them in a job object. */
const windowsWatchdog: Watchdog = {
  endAgent: async () => {},
  exit() {
    spawnSync('taskkill', ['/T', '/F', '/PID', String(process.pid)], { windowsHide: true })
    process.exit()
  },
}
