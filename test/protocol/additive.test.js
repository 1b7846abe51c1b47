import '../support/fresh-build.js'
import { readFileSync } from 'node:fs'
import t from 'tap'
import { parse } from 'yaml'
import { breakingChanges } from '../../scripts/openapi/additive.js'
import { BASELINE } from '../../scripts/openapi/document.js'

const baseline = parse(readFileSync(BASELINE, 'utf8'))
const text = { type: 'string' }
const ref = (name) => ({ $ref: `#/components/schemas/${name}` })
const hologram = { type: 'object', required: ['type'], properties: { type: { type: 'string', enum: ['hologram'] } } }

/** `change` edits a copy of the baseline, and gets its schemas and operations by name. */
function breaksAfter(change) {
  const document = structuredClone(baseline)
  const operations = Object.values(document.paths).flatMap(Object.values)
  const named = Object.fromEntries(operations.map((operation) => [operation.operationId, operation]))
  change({ ...document.components.schemas, ...named, ...document.components, paths: document.paths })
  return breakingChanges(baseline, document)
}

function rename(object, from, to) {
  object[to] = object[from]
  delete object[from]
}
const tail = ({ attach }) => attach.parameters.find(({ name }) => name === 'tail')
const makeOptional = (schema, name) => (schema.required = schema.required.filter((each) => each !== name))
const add = (schema, name, { required } = {}) => {
  schema.properties[name] = text
  if (required) schema.required.push(name)
}

const BREAKING = [
  // What the server sends.
  [(d) => delete d.Session.properties.mode, 'Session: field mode was removed or renamed'],
  [(d) => rename(d.Stamp.properties, 'by', 'device'), 'Stamp: field by was removed or renamed'],
  [(d) => (d.StructuredReplay.properties.seq = text), 'StructuredReplay.seq: integer became string'],
  [(d) => (d.Retracted.properties.ids.items = { type: 'integer' }), 'Retracted.ids[]: string became integer'],
  [(d) => add(d.ToolCall, 'cost', { required: true }), 'ToolCall: field cost is newly required'],
  [(d) => d.Ack.required.push('eventPos'), 'Ack: field eventPos is newly required'],
  [(d) => makeOptional(d.Session, 'title'), 'Session: field title is no longer always sent'],
  [(d) => d.TurnEnd.properties.reason.anyOf[0].enum.shift(), 'TurnEnd.reason: "done" was removed'],
  [(d) => d.TurnEnd.properties.reason.anyOf.pop(), 'TurnEnd.reason: string was removed'],
  [(d) => d.KnownServerFrame.oneOf.shift(), 'ServerFrame: SessionInit was removed'],
  [(d) => d.ServerFrame.anyOf.pop(), 'ServerFrame: UnknownFrame was removed'],
  [(d) => delete d.ApprovalOption.properties.label, 'ApprovalOption: field label was removed or renamed'],
  [(d) => delete d.SessionDeleted.properties.id, 'SessionDeleted: field id was removed or renamed'],
  [(d) => (d.Ping.properties.type.enum = ['beat']), 'Ping: type ping became type beat'],
  [(d) => (d.Ack.properties.id = { anyOf: [text, { type: 'null' }] }), 'Ack.id: the server may now send null'],
  [(d) => (d.Notice.properties.pos.minimum = 0), 'Notice.pos: `minimum` became looser'],
  [(d) => delete d.Question.properties.header, 'Question: field header was removed or renamed'],
  [
    (d) => (rename(d.schemas, 'Problem', 'Trouble'), (d.Session.properties.problem = ref('Trouble'))),
    'Session.problem: Problem became Trouble',
  ],
  // What the client sends.
  [(d) => delete d.Send.properties.delivery, 'Send: field delivery was removed or renamed'],
  [(d) => rename(d.Interrupt.properties, 'seen', 'pos'), 'Interrupt: field seen was removed or renamed'],
  [(d) => (d.NewSession.properties.trust = text), 'NewSession.trust: boolean became string'],
  [(d) => (d.Answer.properties.answers.additionalProperties = text), 'Answer.answers[]: array was removed'],
  [(d) => add(d.Send, 'locale', { required: true }), 'Send: field locale is newly required'],
  [(d) => d.Send.required.push('delivery'), 'Send: field delivery is newly required'],
  [(d) => d.Send.properties.delivery.enum.shift(), 'Send.delivery: "queue" was removed'],
  [(d) => d.Command.oneOf.shift(), 'Command: Send was removed'],
  [(d) => (d.Send.properties.text.maxLength = 100), 'Send.text: `maxLength` became stricter'],
  [(d) => (d.Send.properties.id.pattern = '^a'), 'Send.id: `pattern` became stricter'],
  [(d) => (d.Send.additionalProperties = false), 'Send: `additionalProperties` became stricter'],
  [(d) => delete d.attach['x-client-frames'], "the client's frames were removed"],
  // Routes.
  [(d) => delete d.paths['/v1/sessions/{id}'].delete, 'route DELETE /v1/sessions/{id} was removed or renamed'],
  [(d) => rename(d.paths, '/v1/devices', '/v1/phones'), 'route GET /v1/devices was removed or renamed'],
  [(d) => (d.attach.operationId = 'join'), 'attach became join'],
  [(d) => (tail(d).name = 'end'), 'parameter query.tail was removed or renamed'],
  [(d) => (d.attach.parameters.length = 1), 'parameter query.after was removed or renamed'],
  [(d) => (tail(d).schema = text), 'query.tail: integer became string'],
  [(d) => (tail(d).required = true), 'parameter query.tail is newly required'],
  [(d) => (d.deleteSession.requestBody = d.pair.requestBody), 'a body is newly required'],
  [(d) => rename(d.createSession.responses, 201, 200), 'response 201 was removed or renamed'],
  [(d) => rename(d.pair.requestBody.content, 'application/json', 'text/plain'), 'media type application/json was'],
  [(d) => delete d.pair.security, 'POST /v1/pair: a way to authenticate was removed, or one is newly required'],
  [(d) => (d.securitySchemes.header.name = 'x-token'), 'a way to authenticate was removed'],
]

const ALLOWED = {
  'no change': () => {},
  'an optional field from the server': (d) => add(d.Session, 'colour'),
  'an optional field from the client': (d) => add(d.Send, 'locale'),
  'a value from the server': (d) => d.TurnEnd.properties.reason.anyOf[0].enum.push('paused'),
  'a value from the client': (d) => d.Send.properties.delivery.enum.push('later'),
  'an event': (d) => ((d.schemas.Hologram = hologram), d.KnownServerFrame.oneOf.unshift(ref('Hologram'))),
  'a command': (d) => ((d.schemas.Hologram = hologram), d.Command.oneOf.unshift(ref('Hologram'))),
  'a field that the client may now leave out': (d) => makeOptional(d.NewSession, 'agent'),
  'a looser limit on the client': (d) => (d.Send.properties.id.maxLength *= 2),
  'a stricter limit on the server': (d) => (d.Session.properties.title.maxLength = 200),
  'a route': (d) => (d.paths['/v1/themes'] = { post: { ...d.pair, operationId: 'addTheme' } }),
  'an optional parameter': (d) => d.attach.parameters.push({ name: 'dense', in: 'query', schema: text }),
  'other wording and order': (d) => ((d.Session.description = 'A chat'), d.KnownServerFrame.oneOf.reverse()),
}

t.test('a change that is not an addition is named', async (t) => {
  for (const [change, expected] of BREAKING) t.match(breaksAfter(change).join('\n'), expected, expected)
})

t.test('an addition passes', async (t) => {
  for (const [name, change] of Object.entries(ALLOWED)) t.strictSame(breaksAfter(change), [], name)
})
