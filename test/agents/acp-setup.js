import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import adapter from '#src/agents/acp/adapter.js'
import { hostAgent } from '../support/agent-host.js'
import { tempFolder } from '../support/folders.js'
import { bareEnv } from '../support/server.js'

// An adapter passes on its own process's environment, as it does in a keeper.
process.env = bareEnv()

const AGENT = fileURLToPath(new URL('acp-agent.js', import.meta.url))

/** The command of a scripted agent, and `got`, which gives the parameters of each request that it has had. */
export function scripted(profile = {}) {
  const log = join(tempFolder(), 'log')
  const entries = () =>
    readFileSync(log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  return {
    command: [process.execPath, AGENT, JSON.stringify({ ...profile, log })],
    got: (method) => entries().flatMap((entry) => (entry.method === method ? [entry.params] : [])),
  }
}

/** Runs the adapter in this process, on a scripted agent. `play` sends steps, and waits for the turn's end. */
export function hostScripted(t, profile, start, options) {
  const { command, got } = scripted(profile)
  const host = hostAgent(t, adapter, { cwd: tempFolder(), ...start }, { label: 'Scripted', command, ...options })
  const begin = (...steps) => host.send(JSON.stringify(steps))
  return { ...host, got, begin, play: (...steps) => host.turn(JSON.stringify(steps)) }
}

export async function startScripted(...parts) {
  const host = hostScripted(...parts)
  return { ...host, controls: (await host.next('ready')).controls }
}

export const text = (text) => ({ type: 'text', text })
export const chunk = (who, words, more) => ({ sessionUpdate: `${who}_chunk`, content: text(words), ...more })
export const call = (toolCallId, fields) => ({ sessionUpdate: 'tool_call', toolCallId, title: toolCallId, ...fields })
export const update = (toolCallId, fields) => ({ sessionUpdate: 'tool_call_update', toolCallId, ...fields })
export const output = (words) => [{ type: 'content', content: text(words) }]
export const only = (events, ...types) => events.filter(({ type }) => types.includes(type))
