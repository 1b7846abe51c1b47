import { TypeCompiler } from '@sinclair/typebox/compiler'
import { ListFrame, MAX_FRAME_BYTES, ServerFrame, TerminalFrame } from '#schemas/index.js'

/** What the server sends on each socket, by the end of its path. */
const SOCKETS = [
  [/\/v1\/sessions\/[^/]+\/socket$/, ServerFrame],
  [/\/terminal\/socket$/, TerminalFrame],
  [/\/v1\/socket$/, ListFrame],
]

/** Clients must ignore a field that no schema has, but this version must not send one: it would be undocumented. */
function closed(schema) {
  const copy = { ...schema }
  if (schema.anyOf) copy.anyOf = schema.anyOf.map(closed)
  if (schema.items) copy.items = closed(schema.items)
  if (schema.properties) {
    copy.properties = Object.fromEntries(Object.entries(schema.properties).map(([name, part]) => [name, closed(part)]))
    copy.additionalProperties ??= false
  }
  return copy
}

const checks = new Map()

/** Why the value does not fit the schema exactly, if it does not. */
export function misfit(schema, value) {
  schema = schema.anyOf?.find(({ properties }) => properties?.type?.const === value?.type) ?? schema
  if (!checks.has(schema)) checks.set(schema, TypeCompiler.Compile(closed(schema)))
  if (checks.get(schema).Check(value)) return undefined
  const { path, message } = checks.get(schema).Errors(value).First()
  return `${schema.title}${path}: ${message}, in ${JSON.stringify(value).slice(0, 500)}`
}

/** Throws unless the socket at this URL may send this frame: a string if it is text. */
export function checkFrame(url, data) {
  const { pathname } = new URL(url)
  const [, schema] = SOCKETS.find(([path]) => path.test(pathname)) ?? []
  if (!schema) throw new Error(`Add the schema of ${pathname} to SOCKETS in ${import.meta.url}`)
  if (typeof data !== 'string') throw new Error(`A frame from ${pathname} is not text`)
  if (Buffer.byteLength(data) > MAX_FRAME_BYTES) throw new Error(`A frame has ${Buffer.byteLength(data)} bytes`)
  const fault = misfit(schema, JSON.parse(data))
  if (fault) throw new Error(`A frame does not fit its schema. ${fault}`)
}
