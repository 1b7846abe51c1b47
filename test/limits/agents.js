import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Recap } from '#plugins/imports/briefings.js'
import { DEFAULTS, MAX_AGENT_LINE_BYTES } from '#schemas/limits.js'
import { MAX_LISTED } from '#src/agents/acp/outside.js'
import { blocksOf } from '#src/agents/acp/prompt.js'
import { userMessage } from '#src/agents/claude/prompt.js'
import { MAX_BYTES } from '#src/keeper/process/backlog.js'
import { tempFolder } from '../support/folders.js'

/** For a limit that is costly to reach. What happens past it is tested with the code that it guards. */
export const constant = (value) => (t, limit) => t.equal(value, limit)

function attaching(mime, ...sizes) {
  const attachments = sizes.map((size) => {
    const path = join(tempFolder(), 'file')
    writeFileSync(path, Buffer.alloc(size, 'x'))
    return { path, mime }
  })
  return { text: '', attachments }
}

const types = (blocks) => blocks.map(({ type }) => type)

export const AGENTS = {
  'Running agents, `--max-agents`': constant(DEFAULTS.maxAgents),
  "An unused agent's time, `--idle-seconds`": constant(DEFAULTS.idleSeconds * 1000),
  'Output that no server has taken': constant(MAX_BYTES),
  async 'Attachments put in one prompt'(t, limit) {
    const prompt = attaching('image/png', limit - 1, 1, 1)
    t.same(types((await userMessage(prompt)).message.content), ['image', 'text', 'image', 'text', 'text'])
    t.same(types(await blocksOf(prompt, { image: true })), ['image', 'image', 'resource_link'])
  },
  async 'A text file put in an ACP prompt'(t, limit) {
    const blocks = await blocksOf(attaching('text/plain', limit, limit + 1), { embeddedContext: true })
    t.same(types(blocks), ['resource', 'resource_link'])
  },
  "One line or event of an agent's output": constant(MAX_AGENT_LINE_BYTES),
  'A conversation given to a fresh agent'(t, limit) {
    const recap = new Recap()
    for (let n = 0; n < 30; n++) recap.add({ type: 'user_message', text: `<${n}>`.padEnd(limit / 10 - 6, '.') })
    t.match(recap.text, /<0>\.+\n\n\[20 entries are left out here\.]\n\nUser: <21>.*<29>/s)
  },
  'Sessions listed by an ACP agent': constant(MAX_LISTED),
  'A line of a Claude Code session file': constant(MAX_AGENT_LINE_BYTES),
}
