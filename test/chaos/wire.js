// What passes between the server and its clients, noted beneath the client library, which would hide a repeat.
import { createHash } from 'node:crypto'
import { WebSocket } from 'ws'

/** A stamp is added later, so it is no part of what makes two copies of an event the same. */
export const digest = (event) =>
  createHash('sha1')
    .update(JSON.stringify({ ...event, stamp: undefined }))
    .digest('base64')

const sessionIn = (url) => /\/v1\/sessions\/([^/?]+)/.exec(url)?.[1]

export class Wire {
  /** By id: `session`, `command`, when it was first `sent`, and every reply that it got, with the time it came `at`. */
  commands = new Map()
  connections = []

  constructor() {
    const wire = this
    this.WebSocket = class extends WebSocket {
      constructor(url, ...rest) {
        super(url, ...rest)
        this.notes = wire.#watch(this, url)
      }

      send(data) {
        wire.#sent(this.url, data)
        super.send(data)
      }
    }
  }

  fetch = async (url, init) => {
    if (!url.endsWith('/commands')) return fetch(url, init)
    const { replies } = this.#sent(url, init.body)
    const response = await fetch(url, init)
    replies.push({ ...(await response.clone().json()), at: Date.now() })
    return response
  }

  #sent(url, json) {
    const command = JSON.parse(json)
    if (!this.commands.has(command.id))
      this.commands.set(command.id, { session: sessionIn(url), command, sent: Date.now(), replies: [] })
    return this.commands.get(command.id)
  }

  #watch(ws, url) {
    const notes = { session: sessionIn(url), events: [], drafts: {}, largestFrame: 0, replayedBytes: 0 }
    this.connections.push(notes)
    ws.on('message', (data) => {
      const frame = JSON.parse(data)
      notes.largestFrame = Math.max(notes.largestFrame, data.length)
      if (frame.type === 'ack' || frame.type === 'error')
        this.commands.get(frame.id).replies.push({ ...frame, at: Date.now() })
      if (frame.seq === 0) {
        const after = Number.parseInt(new URL(url).searchParams.get('after'))
        Object.assign(notes, { resumed: frame.resumed, oldest: frame.resumed ? after + 1 : frame.oldest })
      }
      for (const event of frame.events ?? [frame]) {
        if (event.type === 'text_delta')
          notes.drafts[event.id] = (event.reset ? '' : (notes.drafts[event.id] ?? '')) + event.text
        if (!event.pos) continue
        notes.events.push({ pos: event.pos, digest: digest(event) })
        if (frame.events && event.pos >= notes.oldest) notes.replayedBytes += Buffer.byteLength(JSON.stringify(event))
      }
    })
    return notes
  }
}
