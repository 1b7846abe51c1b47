// An MCP server with one tool, `ask`, which sends its input to the client as `elicitation/create` and returns the answer.
// With `withdrawWhen`, it takes the request back once that file exists.
import { existsSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { until } from '../support/wait.js'

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const finish = (id, answer) => send({ id, result: { content: [{ type: 'text', text: JSON.stringify(answer) }] } })

async function ask(id, { withdrawWhen, ...params }) {
  send({ id: `for-${id}`, method: 'elicitation/create', params })
  if (!withdrawWhen) return
  await until(() => existsSync(withdrawWhen))
  send({ method: 'notifications/cancelled', params: { requestId: `for-${id}` } })
  finish(id, 'withdrawn')
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result, error } = JSON.parse(line)
  const serverInfo = { name: 'forms', version: '1' }
  if (!method) finish(Number(id.slice('for-'.length)), result ?? error)
  else if (method === 'tools/call') ask(id, params.arguments)
  else if (method === 'tools/list') send({ id, result: { tools: [{ name: 'ask', inputSchema: { type: 'object' } }] } })
  else if (method === 'initialize')
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } })
  else if (id !== undefined) send({ id, error: { code: -32601, message: 'No such method' } })
}
