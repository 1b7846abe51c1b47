import { resolve, sep } from 'node:path'
import type { AgentDefinition } from '../adapter.ts'
import { CONTROLS } from './controls.ts'
import { trusts } from './trust.ts'

export interface ClaudeOptions {
  /** The program to run in place of the one that the SDK installs. */
  path?: string
}

export const claude = ({ path }: ClaudeOptions = {}): AgentDefinition => ({
  name: 'claude',
  label: 'Claude Code',
  description: 'Claude Code, with the login and settings that it has on this machine.',
  adapter: new URL('./adapter.js', import.meta.url).href,
  outside: new URL('./outside/index.js', import.meta.url).href,
  // Left relative, the path would be looked up in each session's folder.
  options: { path: path?.includes(sep) ? resolve(path) : path },
  controls: CONTROLS,
  trusts,
})
