import { randomUUID } from 'node:crypto'
import { until } from '../support/wait.js'

const replyText = (turn) => `Reply ${turn}. The **total** was wrong, so I changed \`cart.js\`:

\`\`\`js
export const total = (prices) => prices.reduce((sum, price) => sum + price, ${turn})
\`\`\`

- An empty cart now costs nothing.
- The other callers are unchanged, and their tests still pass.`

/** A session in mid-turn, after so many whole turns: each a message, thinking, a command and a reply. */
export async function longSession(server, turns) {
  const { id, client, agent } = await server.working()
  let turn = 0
  const work = () => [
    { type: 'thinking', id: randomUUID(), text: 'The sum has no starting value.' },
    { type: 'tool_call', id: `call-${turn}`, name: 'Bash', input: { command: `npm test -- ${turn}` } },
    { type: 'tool_result', id: `call-${turn}`, name: 'Bash', output: 'ok - a test passes\n'.repeat(40) },
    { type: 'assistant_text', id: randomUUID(), text: replyText(turn) },
  ]
  const ask = () => client.ws.send(JSON.stringify({ type: 'send', id: randomUUID(), text: `Message ${++turn}` }))
  const onCommand = async ({ type, messageId }) => {
    if (type !== 'prompt') return
    await agent.say({ type: 'taken', messageId }, ...work())
    if (turn === turns) return agent.off('command', onCommand)
    ask()
    await agent.end()
  }
  agent.on('command', onCommand)
  ask()
  await agent.end()
  const isLast = ({ text }) => text === replyText(turns)
  await until(() => client.frames.slice(-10).some(isLast), 'the history to be written', 600_000)
  client.ws.close()
  return { id, agent }
}
