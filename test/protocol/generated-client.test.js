import Ajv from 'ajv/dist/2020.js'
import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { generateApi } from 'swagger-typescript-api'
import t from 'tap'
import WebSocket from 'ws'
import { parse } from 'yaml'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { PUBLISHED } from '../../scripts/openapi/document.js'
import { tempFolder } from '../support/folders.js'
import { startServer } from '../support/server.js'
import { until } from '../support/wait.js'

const TSC = fileURLToPath(new URL('../../node_modules/typescript/bin/tsc', import.meta.url))
const USE_OF_TYPES = `
import type { Command, KnownServerFrame, ServerFrame, TurnEnd } from './api.mjs'
export const textOf = (frame: KnownServerFrame): string => (frame.type === 'assistant_text' ? frame.text : '')
export const laterFrame: ServerFrame = { type: 'hologram', pos: 9, ts: 9 }
export const laterReason: TurnEnd['reason'] = 'paused'
// @ts-expect-error What a client sends is exact.
export const typo: Command = { type: 'send', id: 'm', text: 'Hi', delivery: 'stear' }
`

const server = await startServer(t, { args: [] })
const folder = tempFolder()
const { files } = await generateApi({ input: fileURLToPath(PUBLISHED), output: false, silent: true })
writeFileSync(join(folder, 'api.mts'), files[0].fileContent.replace('// @ts-nocheck', ''))
writeFileSync(join(folder, 'use.mts'), USE_OF_TYPES)
const flags = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023']
const compiled = spawnSync(process.execPath, [TSC, ...flags, 'use.mts'], { cwd: folder, encoding: 'utf8' })
const { Api } = await import(pathToFileURL(join(folder, 'api.mjs')))

// TypeScript checks nothing at run time, so Ajv stands in for the decoder of a language that does.
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(parse(readFileSync(PUBLISHED, 'utf8')), 'api')
const decodes = (name, value) => ajv.validate(`api#/components/schemas/${name}`, value)

async function decoded(name, request) {
  const { data } = await request
  if (!decodes(name, data)) throw new Error(`${name}: ${ajv.errorsText()}`)
  return data
}

const { code } = await server.call('POST', '/v1/pairing-codes')
const { token } = await decoded('Paired', new Api({ baseUrl: server.url }).v1.pair({ code, name: 'Generated' }))
const headers = { authorization: `Bearer ${token}` }
const { v1: api } = new Api({ baseUrl: server.url, securityWorker: () => ({ headers }) })

const newSession = () => decoded('Session', api.createSession({ agent: 'demo', cwd: tempFolder() }))
const eventsOf = async (id, query) => (await decoded('Transcript', api.getTranscript(id, query))).events

/** The frames of a socket as they come. Generators make no socket, only its types. */
function attach(t, id) {
  const frames = []
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}/v1/sessions/${id}/socket`, { headers })
  socket.on('message', (data) => frames.push(JSON.parse(data)))
  t.teardown(() => socket.terminate())
  return frames
}

t.test("the generated client compiles strictly, and its types are open only for the server's side", async (t) => {
  t.strictSame([compiled.stdout, compiled.status], ['', 0])
})

t.test('it sends a message, answers an approval and reads the conversation', async (t) => {
  const { id } = await newSession()
  const frames = attach(t, id)
  await until(() => frames.length > 0)
  const send = (command) => decoded('Ack', api.sendCommand(id, command))
  t.strictSame(await send({ type: 'send', id: 'm', text: 'Fix the cart' }), { type: 'ack', id: 'm', eventPos: 2 })

  const asked = await until(() => frames.find(({ type }) => type === 'approval_request'))
  const { sessions } = await decoded('SessionList', api.listSessions({ status: 'waiting' }))
  t.match(sessions, { length: 1, 0: { id } })
  const answer = { type: 'answer', approvalId: asked.id, optionId: 'deny' }
  await send({ ...answer, id: 'first' })
  const { error } = await api.sendCommand(id, { ...answer, id: 'second' }).catch((response) => response)
  t.strictSame([error.code, decodes('HttpError', error)], ['already_resolved', true])

  await until(() => frames.some(({ type }) => type === 'turn_end'))
  t.match(await eventsOf(id, { after: asked.pos - 1, bytes: 1 }), [{ stamp: { outcome: 'denied', by: 'Generated' } }])
  t.strictSame(
    frames.filter((frame) => !decodes('KnownServerFrame', frame)),
    [],
  )
  t.equal((await api.deleteSession(id)).status, 204)
})

t.test('it reads types, fields and values that a later version has logged', async (t) => {
  const { id } = await newSession()
  const later = [
    { pos: 2, ts: 2, type: 'hologram', shape: ['cube'] },
    { pos: 3, ts: 3, type: 'turn_end', reason: 'paused', until: 'Monday' },
  ]
  await server.stop()
  const storage = openStorage(server.data, { mayMigrate: false })
  const record = await storage.sessions.get(id)
  const session = { ...record.session, head: 3, status: 'dreaming', colour: 'red' }
  await storage.commit({ ...record, session, events: later, amendments: [], keys: [], agentIds: [] })
  storage.close()
  await server.start()

  t.match(await decoded('Session', api.getSession(id)), { status: 'dreaming', colour: 'red' })
  const events = await eventsOf(id, { after: 1 })
  t.strictSame(events, later)
  t.strictSame(
    events.map((event) => decodes('KnownLoggedEvent', event)),
    [false, true],
    'only a new type is unknown',
  )

  const frames = attach(t, id)
  const envelope = await until(() => frames[0])
  t.strictSame(envelope.events.slice(1), later)
  t.ok(decodes('KnownServerFrame', envelope), 'an unknown event does not spoil its envelope')
  t.equal((await decoded('Ack', api.sendCommand(id, { type: 'send', id: 'm', text: 'echo' }))).eventPos, 4)
})
