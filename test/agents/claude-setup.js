import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import adapter from '#src/agents/claude/adapter.js'
import { hostAgent } from '../support/agent-host.js'
import { claudeEnv } from '../support/claude.js'
import { tempFolder } from '../support/folders.js'
import { scriptedModel } from '../support/scripted-model.js'

/** A new home, project folder and model. The adapter hands on this process's environment, so that is replaced. */
export async function setUp(t, env = {}) {
  const [home, cwd, folder, model] = [tempFolder(), tempFolder(), tempFolder(), await scriptedModel(t)]
  process.env = { ...claudeEnv({ home, modelUrl: model.url }), CLAUDE_CODE_TMPDIR: tempFolder(), ...env }
  const launch = (start, options) => hostAgent(t, adapter, { cwd, folder, ...start }, options)
  async function ready(start) {
    const agent = launch(start)
    await agent.next('ready')
    return agent
  }
  return { home, cwd, model, launch, ready, config: process.env.CLAUDE_CONFIG_DIR }
}

export async function started(t, start, env) {
  const world = await setUp(t, env)
  return { ...world, agent: await world.ready(start) }
}

export function write(folder, name, content, mode) {
  const path = join(folder, name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content.constructor === Object ? JSON.stringify(content) : content, { mode })
  return path
}

export const only = (events, type) => events.filter((event) => event.type === type)
