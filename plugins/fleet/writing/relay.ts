// What one member asks of another and waits for: an HTTP request on a caller's behalf, or a call between the servers.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import type { Duplex } from 'node:stream'
import { json } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { asRefusal, Refusal } from '../../../lib/refusal.ts'
import { toJson } from '../../../lib/text.ts'
import type { Credential } from '../../access/index.ts'
import type { Fleet } from '../fleet.ts'
import type { Member } from '../members.ts'
import { flatten, machineAway, noAnswer, revive, type FlatRefusal } from './refusals.ts'
import { Tunnels } from './tunnels.ts'

/** The first thing on a tunnel. The caller's token stays with the member that checked it. */
type Greeting = { credential: Credential } | { call: string; input: unknown }

const REQUEST_HEADERS = ['accept', 'accept-encoding', 'accept-language', 'content-type', 'range', 'if-range']
const HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding']

export class Relay {
  readonly #app: FastifyInstance
  readonly #fleet: Fleet
  readonly #tunnels: Tunnels
  readonly #procedures = new Map<string, (input: never) => Promise<unknown>>()

  constructor(app: FastifyInstance, fleet: Fleet) {
    this.#app = app
    this.#fleet = fleet
    this.#tunnels = new Tunnels(fleet, (socket, greeting) => this.#accept(socket, JSON.parse(greeting.toString())))
  }

  /** The other members that are there to be asked. */
  get reachable() {
    return this.#fleet.members.filter(({ id, away, retired }) => id !== this.#fleet.id && !away && !retired)
  }

  isRelayed({ raw }: FastifyRequest) {
    return this.#app.credentials.vouched.has(raw.socket)
  }

  /** Offers a function to the other members, and returns the way to call it on one of them. */
  procedure<Input, Output>(name: string, run: (input: Input) => Promise<Output>) {
    this.#procedures.set(name, run)
    return async (member: Member, input: Input): Promise<Output> => {
      const answer = await json(this.#connect(member, { call: name, input })).catch(() => {
        throw noAnswer(member)
      })
      const { output, refusal } = answer as { output: Output; refusal?: FlatRefusal }
      if (refusal) throw revive(refusal)
      return output
    }
  }

  /** Has `member` answer the request. Both bodies are streamed. `before` is awaited before the answer is passed on. */
  async forward(member: Member, request: FastifyRequest, reply: FastifyReply, before: () => Promise<unknown>) {
    const response = await this.#ask(member, request, reply).finally(() => {
      // A client that is still sending would not get to read a refusal.
      request.raw.unpipe().resume()
    })
    await before()
    const headers = Object.entries(response.headers).filter(([name]) => !HOP_HEADERS.includes(name))
    const all = { ...reply.getHeaders(), ...Object.fromEntries(headers) } as OutgoingHttpHeaders
    // If either side breaks off, the other is ended, which tells the client that the body is not whole.
    await pipeline(response, reply.hijack().raw.writeHead(response.statusCode!, all)).catch(() => {})
  }

  close() {
    return this.#tunnels.close()
  }

  #connect(member: Member, greeting: Greeting) {
    if (this.#fleet.problem) throw this.#fleet.problem
    if (member.away || member.retired) throw machineAway(member)
    return this.#tunnels.connect(member.id, Buffer.from(toJson(greeting)))
  }

  async #ask(member: Member, { method, url, headers, body, raw, credential }: FastifyRequest, reply: FastifyReply) {
    const socket = this.#connect(member, { credential })
    reply.raw.once('close', () => socket.destroy())
    const passed = Object.entries(headers).filter(([name]) => REQUEST_HEADERS.includes(name))
    const outgoing = httpRequest({
      method,
      path: url,
      headers: Object.fromEntries(passed),
      createConnection: () => socket,
    })
    const hasBody = 'transfer-encoding' in headers || Number(headers['content-length']) > 0
    const isStreamed = hasBody && body === undefined && !raw.readableEnded
    const parsed = body === undefined ? '' : toJson(body)
    const length = isStreamed ? headers['content-length'] : Buffer.byteLength(parsed)
    if (length !== undefined) outgoing.setHeader('content-length', length)
    // A route may have supplied a body that was left out.
    if (parsed) outgoing.setHeader('content-type', 'application/json')
    if (isStreamed) raw.pipe(outgoing)
    else outgoing.end(parsed)
    return new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', () => reject(noAnswer(member)))
    })
  }

  #accept(socket: Duplex, greeting: Greeting) {
    if ('call' in greeting) return void this.#answer(socket.resume(), greeting.call, greeting.input)
    this.#app.credentials.vouched.set(socket, greeting.credential)
    this.#app.server.emit('connection', socket)
  }

  async #answer(socket: Duplex, name: string, input: unknown) {
    try {
      const run = this.#procedures.get(name)
      if (!run)
        throw new Refusal(404, 'not_found', `Upgrade Holdfast on ${this.#fleet.name}, which cannot do this yet.`)
      socket.end(toJson({ output: await run(input as never) }))
    } catch (error) {
      socket.end(toJson({ refusal: flatten(asRefusal(error, this.#app.log)) }))
    }
  }
}
