// A stand-in for the Messages API, on loopback, that answers from a script:
//
//   const model = await scriptedModel(t)
//   const pause = hold()
//   model.reply(thinking('Hm'), text('Half ', pause, 'done'), tool('Bash', { command: 'touch a' }))
//   model.reply('Finished')
//   …
//   await pause.reached
//   pause.release() // or pause.cut()
//   model.requests.at(-1).said
//
// A request for which nothing is scripted is answered by `improvise(request)`, or else with "OK".
import { randomUUID } from 'node:crypto'
import { json } from 'node:stream/consumers'
import { standIn } from './stand-in.js'

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`

/** Each chunk is one delta, or a `hold()`. */
export const text = (...chunks) => ({
  start: { type: 'text', text: '' },
  deltas: chunks.flat().map((chunk) => (chunk.reached ? chunk : { type: 'text_delta', text: chunk })),
})

export const thinking = (...chunks) => ({
  start: { type: 'thinking', thinking: '', signature: '' },
  deltas: [
    ...chunks.flat().map((chunk) => (chunk.reached ? chunk : { type: 'thinking_delta', thinking: chunk })),
    { type: 'signature_delta', signature: 'scripted' },
  ],
})

export const tool = (name, input, id = newId('toolu')) => ({
  id,
  start: { type: 'tool_use', id, name, input: {} },
  deltas: [{ type: 'input_json_delta', partial_json: JSON.stringify(input) }],
})

/** A whole reply: an HTTP error. */
export const failure = (status, type, message, headers = {}) => ({ status, headers, error: { type, message } })

/** The first block of a reply, with headers for the response. */
export const withHeaders = (block, headers) => ({ ...block, headers })

/** Stops the stream, inside a block or between two, until it is released or its connection is cut. */
export function hold() {
  const point = {}
  point.reached = new Promise((resolve) => (point.reach = resolve))
  point.outcome = new Promise((resolve) => {
    point.release = () => resolve('release')
    point.cut = () => resolve('cut')
  })
  return point
}

const textOf = (content = '') =>
  typeof content === 'string' ? content : content.map((block) => block.text ?? textOf(block.content)).join('\n')

function* streamOf(parts, model) {
  const usage = { input_tokens: 1000, output_tokens: 1 }
  yield {
    type: 'message_start',
    message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], stop_reason: null, usage },
  }
  let index = 0
  for (const part of parts) {
    if (part.reached) {
      yield part
      continue
    }
    yield { type: 'content_block_start', index, content_block: part.start }
    for (const delta of part.deltas) yield delta.reached ? delta : { type: 'content_block_delta', index, delta }
    yield { type: 'content_block_stop', index: index++ }
  }
  const stop_reason = parts.some((part) => part.id) ? 'tool_use' : 'end_turn'
  yield { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 50 } }
  yield { type: 'message_stop' }
}

/** The reply for a client that asks for no stream, as Claude Code does after a broken one. */
function wholeOf(parts, model) {
  const events = [...streamOf(parts, model)]
  const content = parts
    .filter((part) => part.start)
    .map(({ start, deltas }) => {
      if (start.type === 'tool_use') return { ...start, input: JSON.parse(deltas[0].partial_json) }
      return { ...start, [start.type]: deltas.map((delta) => delta[start.type] ?? '').join('') }
    })
  return { ...events[0].message, ...events.at(-2).delta, content }
}

async function answer(response, parts, { model, stream }) {
  const sendJson = (status, body, headers) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
  const [{ status, error, headers }] = parts
  if (error) return sendJson(status, { type: 'error', error }, headers)
  if (!stream) return sendJson(200, wholeOf(parts, model))

  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers })
  for (const event of streamOf(parts, model)) {
    if (event.reached) {
      event.reach()
      if ((await event.outcome) === 'cut') return response.destroy()
    } else {
      await new Promise((sent) => response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`, sent))
    }
  }
  response.end()
}

/** With a tap test, it closes when the test ends. */
export async function scriptedModel(t, improvise = () => ['OK']) {
  const script = []
  const requests = []
  const blocks = (parts) => parts.map((part) => (typeof part === 'string' ? text(part) : part))

  function partsFor(body) {
    // Requests without tools are Claude Code's own: titles, checks of a model.
    if (!body.tools?.length) return [text('Scripted')]
    const latest = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    const said = latest.map(({ content }) => textOf(content)).join('\n')
    requests.push({ ...body, said })
    const keyed = script.findIndex(({ cue }) => cue && said.includes(cue))
    const index = keyed >= 0 ? keyed : script.findIndex(({ cue }) => !cue)
    return index >= 0 ? script.splice(index, 1)[0].parts : blocks(improvise(requests.at(-1)))
  }

  const { url } = await standIn(t, async (request, response) => {
    if (request.method !== 'POST' || request.url.split('?')[0] !== '/v1/messages') return response.writeHead(404).end()
    // An agent that is stopped can leave a request half sent.
    const body = await json(request).catch(() => undefined)
    if (body) await answer(response, partsFor(body), body)
  })

  return {
    url,
    /** Each request's body, with `said`: all the text since the model last spoke, tool results included. */
    requests,
    /** Adds one reply, made of strings, `text`, `thinking`, `tool` and `hold`; or of one `failure`. */
    reply: (...parts) => void script.push({ parts: blocks(parts) }),
    /** Adds a reply for the first request whose `said` contains the cue, for when the order is not fixed. */
    replyTo: (cue, ...parts) => void script.push({ cue, parts: blocks(parts) }),
  }
}
