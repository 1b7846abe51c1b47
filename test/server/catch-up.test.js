// How the server keeps in step with the real Claude Code's own files, through idle times and crashes.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { besideClaude, turnOf } from '../support/claude-terminal.js'
import { isAlive } from '../support/processes.js'
import { until } from '../support/wait.js'

// Longer than any of the server's polls.
const { server, config, work } = await besideClaude(t, ['--idle-seconds', '1.5'])

async function begin() {
  const { id } = await server.createSession({ agent: 'claude', cwd: work })
  return { id, client: await server.attach(id) }
}

/** The Claude Code that has this session open. */
const pidOf = ({ agentSessionId }) =>
  readdirSync(join(config, 'sessions'))
    .filter((name) => name.endsWith('.json'))
    .map((name) => JSON.parse(readFileSync(join(config, 'sessions', name), 'utf8')))
    .findLast(({ sessionId, pid }) => sessionId === agentSessionId && isAlive(pid)).pid

t.test('an idle Claude Code is released, though its file is followed', async (t) => {
  const { client } = await begin()
  await turnOf(client, 'Hello')
  const pid = pidOf(client.session)
  client.ws.close()
  await t.resolves(until(() => !isAlive(pid), 'the release', 15_000))
})
