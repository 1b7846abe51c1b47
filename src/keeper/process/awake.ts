import { spawn, type ChildProcess } from 'node:child_process'

// Each holds off idle sleep while `cat` runs, and `cat` ends with its input: at the latest, when this process does.
const INHIBITORS: Partial<Record<NodeJS.Platform, [string, string[]]>> = {
  linux: ['systemd-inhibit', ['--what=idle', '--who=Holdfast', '--why=An agent is working', 'cat']],
  darwin: ['caffeinate', ['-i', 'cat']],
}

let inhibitor: ChildProcess | undefined

export const isInhibitor = (child: ChildProcess) => child === inhibitor

/** Keeps the machine from idle sleep, or lets it sleep again. Where the system has no way, it does nothing. */
export function stayAwake(wanted: boolean) {
  const command = INHIBITORS[process.platform]
  if (!wanted) {
    inhibitor?.stdin?.destroy()
    inhibitor = undefined
  } else if (command) {
    inhibitor ??= spawn(...command, { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {})
  }
}
