import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { Settings } from '@anthropic-ai/claude-agent-sdk/core'
import which from 'which'
import type { AgentDefinition, Checked } from '../adapter.ts'
import { CONTROLS, LABEL, modesFor } from './controls.ts'
import { configFolder, trusts } from './trust.ts'

export interface ClaudeOptions {
  /** The program to run in place of the one that the SDK installs. */
  path?: string
}

/** The modes to offer before Claude Code has run. The user's settings decide which one a new session starts in. */
function modesAtFirst(env: NodeJS.ProcessEnv) {
  try {
    return modesFor(JSON.parse(readFileSync(join(configFolder(env), 'settings.json'), 'utf8')) as Settings)
  } catch {
    return CONTROLS.modes
  }
}

/** Left relative, a path would be looked up in each session's folder. On Windows, so would a bare name. */
const absolute = (path: string | undefined, env: NodeJS.ProcessEnv) =>
  path && resolve(which.sync(path, { path: env.PATH, nothrow: true }) ?? path)

/** In a process of its own, which has the agents' environment and takes the SDK's memory away with it. */
async function check(path: string | undefined, env: NodeJS.ProcessEnv) {
  const program = fileURLToPath(import.meta.resolve('#src/agents/claude/check.js'))
  const { stdout } = await promisify(execFile)(process.execPath, path ? [program, path] : [program], { env })
  return JSON.parse(stdout) as Checked
}

export const claude = ({ path }: ClaudeOptions, env: NodeJS.ProcessEnv): AgentDefinition => ({
  name: 'claude',
  label: LABEL,
  description: 'Claude Code, with the login and settings that it has on this machine.',
  adapter: import.meta.resolve('#src/agents/claude/adapter.js'),
  startsEarly: true,
  handBack: true,
  catchesUp: true,
  outside: import.meta.resolve('#src/agents/claude/outside/index.js'),
  options: { path: absolute(path, env) },
  controls: { ...CONTROLS, modes: modesAtFirst(env) },
  trusts,
  check: () => check(absolute(path, env), env),
})
