// An ACP agent on the official SDK, whose behaviour is its first argument, a profile, and its prompts.
// A prompt that is a JSON array is a list of steps to perform. Any other is answered with "Heard: " and its text.
//
// Profile: `can` (capabilities), `steer` (the outcome of every steer), `opened` (modes and so on), `history` (updates
// to replay, `repeat` times; after the answer with `late`), `sessions` (in pages), `endless` (a page size),
// `fail` (errors by method), `version`, `stubborn` (ignores SIGTERM and the end of its input), `log` (a file for every
// request, as JSON lines).
import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { Readable, Writable } from 'node:stream'
import { agent, ndJsonStream, RequestError } from '@agentclientprotocol/sdk'

const profile = JSON.parse(process.argv[2])
const { can = {}, opened = {}, history = [], sessions = [[]], fail = {} } = profile
const heard = new EventEmitter()
const app = agent({ name: 'scripted' })
const log = (entry) => appendFileSync(profile.log, `${JSON.stringify(entry)}\n`)

log({ method: 'start', params: { pid: process.pid, env: process.env, args: process.argv.slice(3) } })
if (profile.stubborn) {
  process.on('SIGTERM', () => {})
  setInterval(() => {}, 1000)
}

function on(method, answer) {
  const handler = ({ params, client }) => {
    log({ method, params })
    if (fail[method]) throw new RequestError(...fail[method])
    const tell = (update) => client.notify('session/update', { sessionId: params.sessionId, update })
    return answer(params, tell, client)
  }
  if (/^_|set_model/.test(method)) app.onRequest(method, (params) => params, handler)
  else app.onRequest(method, handler)
}

on('initialize', () => ({
  protocolVersion: profile.version ?? 1,
  agentCapabilities: can,
  _meta: profile.steer && { steering: { supported: true } },
}))
on('session/new', () => ({ sessionId: randomUUID(), ...opened }))
on('session/resume', () => opened)
on('session/set_mode', () => ({}))
on('session/set_model', () => ({}))
on('session/list', ({ cursor }) => {
  const page = Number(cursor ?? 0)
  const made = (_, n) => ({ sessionId: `${page}-${n}`, cwd: '/' })
  if (profile.endless) return { sessions: Array.from({ length: profile.endless }, made), nextCursor: String(page + 1) }
  return { sessions: sessions[page], nextCursor: sessions[page + 1] && String(page + 1) }
})

on('session/load', async (_, tell) => {
  const replay = () =>
    Promise.all(
      Array(profile.repeat ?? 1)
        .fill(history)
        .flat()
        .map(tell),
    )
  if (profile.late) setImmediate(replay)
  else await replay()
  return opened
})

on('_session/steering', () => {
  setImmediate(() => heard.emit('steer'))
  return { outcome: profile.steer }
})

app.onNotification('session/cancel', () => void heard.emit('cancel'))

on('session/prompt', async ({ sessionId, prompt: [{ text }] }, tell, client) => {
  const say = (text) => tell({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } })
  const asking = []
  for (const step of text.startsWith('[') ? JSON.parse(text) : [`Heard: ${text}`]) {
    if (typeof step === 'string') await say(step)
    else if (step.sessionUpdate) await tell(step)
    else if (step.ask) {
      const request = client.request('session/request_permission', { sessionId, ...step.ask })
      asking.push(request.then((answer) => log({ method: 'answer', params: [step.ask.toolCall.toolCallId, answer] })))
    } else if (step.elicit) {
      const request = client.request('elicitation/create', { sessionId, ...step.elicit })
      asking.push(request.then((answer) => log({ method: 'elicited', params: answer })))
    } else if (step.until === 'answered') await Promise.all(asking)
    else if (step.until) await once(heard, step.until)
    else if (step.afterwards) setImmediate(() => say(step.afterwards))
    else if (step.raw) process.stdout.write(`${step.raw}\n`)
    else if (step.flood) await say('x'.repeat(step.flood))
    else if (step.stop) return { stopReason: step.stop }
    else if (step.error) throw new RequestError(...step.error)
    else if (step.crash) {
      process.stderr.write(step.crash)
      process.exit(3)
    }
  }
  return { stopReason: 'end_turn' }
})

app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)))
