import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'

export interface Service {
  command: string[]
  data: string
  env: Record<string, string>
}

/** A system's way to run a user's service. */
export interface Manager {
  /** Throws, saying why, if the manager cannot be reached. */
  check(): void
  /** Writes the service and starts it afresh. Returns what the user should know. */
  install(service: Service): string[]
  /** Leaves keepers running. */
  uninstall(): void
}

export function run(program: string, ...args: string[]) {
  try {
    execFileSync(program, args, { stdio: ['ignore', 'ignore', 'pipe'] })
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: Buffer }
    throw new Error(`\`${program} ${args.join(' ')}\` failed: ${stderr?.toString().trim() || message}`)
  }
}

export function succeeds(program: string, ...args: string[]) {
  try {
    run(program, ...args)
    return true
  } catch {
    return false
  }
}

/** Made anew, because an existing file would keep its mode. */
export function writePrivate(file: string, text: string) {
  mkdirSync(dirname(file), { recursive: true })
  rmSync(file, { force: true })
  writeFileSync(file, text, { mode: 0o600 })
}
