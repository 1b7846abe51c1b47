// The real Codex, and a stand-in for the Responses API on loopback that answers from a script.
import { randomUUID } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { standIn } from '../support/stand-in.js'

const BIN = fileURLToPath(new URL('../../node_modules/.bin', import.meta.url))

/** Each chunk is one delta, or a `hold()`. */
export const says = (...chunks) => ({
  item: {
    type: 'message',
    role: 'assistant',
    content: [{ type: 'output_text', text: chunks.filter((chunk) => !chunk.reached).join('') }],
  },
  deltas: chunks.map((delta) => (delta.reached ? delta : { type: 'response.output_text.delta', delta })),
})

export const thinks = (text) => ({
  item: { type: 'reasoning', summary: [{ type: 'summary_text', text }] },
  deltas: [{ type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: text }],
})

export const calls = (name, input) => ({
  item: { type: 'function_call', call_id: `call_${randomUUID()}`, name, arguments: JSON.stringify(input) },
})

export const runs = (cmd, more) => calls('exec_command', { cmd, login: false, ...more })

export const patches = (...lines) => ({
  item: {
    type: 'custom_tool_call',
    call_id: `call_${randomUUID()}`,
    name: 'apply_patch',
    input: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n'),
  },
})

function* streamOf(parts) {
  const id = `resp_${randomUUID()}`
  yield { type: 'response.created', response: { id } }
  for (const part of parts) {
    const item = { id: `item_${randomUUID()}`, ...part.item }
    if (part.deltas) yield { type: 'response.output_item.added', item: { ...item, content: [], summary: [] } }
    yield* part.deltas ?? []
    yield { type: 'response.output_item.done', item }
  }
  const usage = { input_tokens: 1000, output_tokens: 50, total_tokens: 1050 }
  yield { type: 'response.completed', response: { id, usage } }
}

/** A request for which nothing is scripted is answered with "OK". */
export async function responsesModel(t) {
  const script = []
  const requests = []
  const { url } = await standIn(t, async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end()
    const body = await json(request).catch(() => undefined)
    if (!body) return
    requests.push(body)
    const parts = script.shift() ?? [says('OK')]
    if (parts.status) return response.writeHead(parts.status).end(JSON.stringify({ error: { message: parts.message } }))
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    for (const event of streamOf(parts)) {
      event.reach?.()
      if (event.reached) await event.outcome
      else response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    }
    response.end()
  })
  return {
    url,
    requests,
    reply: (...parts) => void script.push(parts),
    fail: (status, message) => void script.push({ status, message }),
  }
}

/** What to add to a bare environment, so that Codex is installed and talks to `modelUrl` alone. */
export function codexEnv(home, modelUrl, settings = '') {
  const CODEX_HOME = join(home, '.codex')
  mkdirSync(CODEX_HOME, { recursive: true })
  const config = `${settings}
model = "gpt-5.4"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false, shell_snapshot = false }
[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`
  writeFileSync(join(CODEX_HOME, 'config.toml'), config)
  return { CODEX_HOME, PATH: [BIN, dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter) }
}
