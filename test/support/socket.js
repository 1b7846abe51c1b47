import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { WebSocket } from 'ws'
import { checkFrame } from './schemas.js'
import { until } from './wait.js'

/** A WebSocket that fails the test on a frame that is too large or does not fit its schema. */
export class CheckedWebSocket extends WebSocket {
  constructor(...parts) {
    super(...parts)
    this.on('message', (data, isBinary) => checkFrame(this.url, isBinary ? data : new TextDecoder().decode(data)))
  }
}

/** A client with no logic of its own: it keeps every frame. */
class RawClient {
  frames = []

  constructor(ws) {
    this.ws = ws
    ws.on('message', (data) => this.frames.push(JSON.parse(data)))
    this.closed = new Promise((resolve) => ws.on('close', resolve))
  }

  get envelopes() {
    return this.frames.filter(({ type }) => type === 'structured_replay')
  }

  /** Frames with the envelopes opened. */
  get flat() {
    return this.frames.flatMap((frame) => (frame.type === 'structured_replay' ? frame.events : frame))
  }

  get events() {
    return this.flat.filter(({ pos }) => pos)
  }

  get session() {
    return this.frames.findLast(({ session }) => session)?.session
  }

  get drafts() {
    const drafts = {}
    for (const { type, id, text, reset } of this.flat) {
      if (type === 'text_delta') drafts[id] = (reset ? '' : (drafts[id] ?? '')) + text
      else if (['assistant_text', 'thinking', 'draft_dropped'].includes(type)) delete drafts[id]
    }
    return drafts
  }

  /** The first frame, replayed or live, that has these fields. */
  sees(fields) {
    const fits = (frame) => Object.entries(fields).every(([name, value]) => frame[name] === value)
    return until(() => this.flat.find(fits), `a frame like ${JSON.stringify(fields)}`)
  }

  status = (status) => until(() => this.session?.status === status, `status ${status}`)

  /** Resolves with the ack or the error. */
  command(command) {
    const { id = randomUUID() } = command
    const from = this.frames.length
    this.ws.send(JSON.stringify({ ...command, id }))
    const isReply = (frame) => frame.id === id && (frame.type === 'ack' || frame.type === 'error')
    return until(() => this.frames.slice(from).find(isReply), `the reply to ${command.type}`)
  }

  send = (text, fields) => this.command({ type: 'send', text, ...fields })
}

/** Rejects with `status` and `code` if the upgrade is refused. */
export async function openSocket(url, headers, protocols) {
  const ws = new CheckedWebSocket(url.replace(/^http/, 'ws'), protocols, { headers })
  const client = new RawClient(ws)
  ws.on('unexpected-response', async (request, response) => {
    const body = JSON.parse(Buffer.concat(await response.toArray()))
    ws.emit('error', Object.assign(new Error(body.message), { status: response.statusCode, code: body.code }))
    request.destroy()
  })
  await once(ws, 'open').finally(() => ws.on('error', () => {}))
  return client
}
