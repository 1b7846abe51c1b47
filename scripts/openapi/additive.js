// The additive-only rule. An old client must work with a new server, and a new client with an old server and its logs.
// So nothing is removed, renamed, retyped or newly required; the server never promises less, and never accepts less.
import { KNOWN, REF_PREFIX, UNKNOWN } from './components.js'

const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties']
const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties']
const RULES = ['pattern', 'format', 'multipleOf', 'uniqueItems']

const nameOf = ({ $ref }) => $ref?.slice(REF_PREFIX.length)

/** The keywords by which `next` refuses something that `base` takes. */
const stricter = (base, next) => [
  ...LOWER_BOUNDS.filter((key) => next[key] > (base[key] ?? -Infinity)),
  ...UPPER_BOUNDS.filter((key) => next[key] < (base[key] ?? Infinity)),
  ...RULES.filter((key) => next[key] !== undefined && next[key] !== base[key]),
  ...(next.additionalProperties === false && base.additionalProperties !== false ? ['additionalProperties'] : []),
]

/** What a value may be, as `[label, schema]`: each named type, enum value and plain type. */
function alternatives(schema, document) {
  if (nameOf(schema)?.startsWith(KNOWN)) schema = document.components.schemas[nameOf(schema)]
  const members = schema.anyOf ?? schema.oneOf
  if (members) return members.flatMap((member) => alternatives(member, document))
  if (schema.enum) return schema.enum.map((value) => [JSON.stringify(value), { isWord: typeof value === 'string' }])
  const tag = schema.properties?.type?.enum
  return [[nameOf(schema) ?? (tag ? `type ${tag}` : String(schema.type ?? 'any value')), schema]]
}

class Comparison {
  breaks = new Set()
  #compared = new Set()

  constructor(before, after) {
    Object.assign(this, { before, after })
  }

  report = (where, what) => this.breaks.add(`${where}: ${what}`)

  /** Calls `compare` for each entry that is in both, and reports each that has gone. */
  each(where, kind, old = {}, now = {}, compare = () => {}) {
    for (const key of Object.keys(old)) {
      if (Object.hasOwn(now, key)) compare(old[key], now[key], key)
      else this.report(where, `${kind} ${key} was removed or renamed`)
    }
  }

  schema(where, old, now, sender) {
    const [was, is] = [new Map(alternatives(old, this.before)), new Map(alternatives(now, this.after))]
    const labels = [...is.keys()].filter((label) => !was.has(label))
    for (const [label, member] of was) {
      if (is.has(label)) this.#member(where, member, is.get(label), sender)
      else this.report(where, labels.length > 0 ? `${label} became ${labels.join(', ')}` : `${label} was removed`)
    }
    if (sender === 'client') return
    for (const label of labels) {
      const { isWord, $ref } = is.get(label)
      const expected = isWord ? was.has('string') : $ref && was.has(UNKNOWN)
      if (!expected) this.report(where, `the server may now send ${label}, which old clients cannot read`)
    }
  }

  #member(where, old, now, sender) {
    const name = nameOf(old)
    if (name) {
      if (this.#compared.has(sender + name)) return
      this.#compared.add(sender + name)
      return this.schema(name, this.before.components.schemas[name], this.after.components.schemas[name], sender)
    }
    for (const key of sender === 'client' ? stricter(old, now) : stricter(now, old)) {
      this.report(where, `\`${key}\` became ${sender === 'client' ? 'stricter' : 'looser'}`)
    }
    for (const key of ['items', 'additionalProperties']) {
      if (old[key] || now[key]) this.schema(`${where}[]`, old[key] || {}, now[key] || {}, sender)
    }
    if (old.allOf?.length !== now.allOf?.length) this.report(where, '`allOf` changed')
    else old.allOf?.forEach((part, index) => this.schema(where, part, now.allOf[index], sender))
    this.#fields(where, 'field', old, now, sender)
  }

  #fields(where, kind, old, now, sender) {
    const [was, is] = [old.required ?? [], now.required ?? []]
    this.each(where, kind, old.properties, now.properties, (before, after, name) => {
      if (sender === 'server' && was.includes(name) && !is.includes(name)) {
        this.report(where, `${kind} ${name} is no longer always sent`)
      }
      this.schema(`${where}.${name}`, before, after, sender)
    })
    for (const name of is) if (!was.includes(name)) this.report(where, `${kind} ${name} is newly required`)
  }

  #content(where, old, now, sender) {
    this.each(where, 'media type', old?.content, now?.content, (a, b) => this.schema(where, a.schema, b.schema, sender))
  }

  operation(where, old, now) {
    if (old.operationId !== now.operationId) this.report(where, `${old.operationId} became ${now.operationId}`)

    const [was, is] = [ways(old, this.before), ways(now, this.after)]
    const lost = is.length > 0 && (was.length === 0 || was.some((way) => !is.includes(way)))
    if (lost) this.report(where, 'a way to authenticate was removed, or one is newly required')

    this.#fields(where, 'parameter', parameters(old), parameters(now), 'client')
    if (now.requestBody?.required && !old.requestBody?.required) this.report(where, 'a body is newly required')
    this.#content(`${where} body`, old.requestBody, now.requestBody, 'client')
    this.each(where, 'response', old.responses, now.responses, (before, after, status) =>
      this.#content(`${where} ${status}`, before, after, 'server'),
    )

    const [sent, accepted] = [old['x-client-frames'], now['x-client-frames']]
    if (sent && accepted) this.schema(`${where} frames`, sent, accepted, 'client')
    else if (sent) this.report(where, "the client's frames were removed")
  }
}

/** Each accepted way to authenticate, by what goes on the wire. */
const ways = (operation, document) =>
  (operation.security ?? document.security).flatMap(Object.keys).map((key) => {
    const { type, scheme, name } = document.components.securitySchemes[key]
    return `${type} ${scheme ?? name}`
  })

/** An operation's parameters as one object schema. */
function parameters({ parameters = [] }) {
  const key = (parameter) => `${parameter.in}.${parameter.name}`
  return {
    properties: Object.fromEntries(parameters.map((parameter) => [key(parameter), parameter.schema])),
    required: parameters.filter(({ required }) => required).map(key),
  }
}

const operations = ({ paths }) =>
  Object.fromEntries(
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
    ),
  )

/** One line for each change from the OpenAPI document `before` to `after` that is not an addition. */
export function breakingChanges(before, after) {
  const comparison = new Comparison(before, after)
  comparison.each('paths', 'route', operations(before), operations(after), (old, now, route) =>
    comparison.operation(route, old, now),
  )
  comparison.each('components', 'type', before.components.schemas, after.components.schemas)
  for (const input of before['x-approval-inputs']) {
    if (nameOf(input) in after.components.schemas) comparison.schema('approval inputs', input, input, 'server')
  }
  return [...comparison.breaks]
}
