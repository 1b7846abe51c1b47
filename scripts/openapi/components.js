import { isDeepStrictEqual } from 'node:util'

export const REF_PREFIX = '#/components/schemas/'
export const UNKNOWN = 'UnknownFrame'
/** Starts the name of the closed part of an open union. A generated client can switch over that part. */
export const KNOWN = 'Known'

const UnknownFrame = {
  title: UNKNOWN,
  description: 'A type from a later version. Show nothing for it, but let its `pos` move the cursor',
  type: 'object',
  required: ['type'],
  properties: { type: { type: 'string' }, pos: { type: 'integer' }, ts: { type: 'integer' } },
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))

const isWord = (schema) => typeof schema.const === 'string'
const isTagged = (schema) => isWord(schema.properties?.type ?? {})

/**
 * Turns TypeBox schemas into OpenAPI's, and collects the titled ones by name. The sender is `server` or `client`.
 * The server's enums and unions get a member that takes anything new; the client's stay exact.
 */
export class Components {
  #named = { server: new Map(), client: new Map() }

  get schemas() {
    const all = [...this.#named.server, ...this.#named.client]
    return Object.fromEntries(all.sort(([a], [b]) => a.localeCompare(b, 'en')))
  }

  convert(source, sender) {
    const schema = this.#shape(source, sender)
    return source.title ? this.#refer(source, schema, sender) : schema
  }

  #refer(source, schema, sender) {
    // A shape that both sides send needs a second name if it is open for one and exact for the other.
    const twoForms = sender === 'client' && this.#named.server.has(source.title) && this.#differs(schema)
    const name = twoForms ? `${source.title}Request` : source.title
    const named = { ...schema, title: name }
    const known = this.#named[sender].get(name)
    if (known && !isDeepStrictEqual(known, named)) throw new Error(`Two different schemas have the title ${name}.`)
    this.#named[sender].set(name, named)
    return { $ref: REF_PREFIX + name }
  }

  #differs = (schema) => !isDeepStrictEqual(this.#named.server.get(schema.title), schema)

  #taggedUnion({ anyOf, title }, sender) {
    const oneOf = anyOf.map((member) => this.convert(member, sender))
    const mapping = Object.fromEntries(anyOf.map(({ properties }, index) => [properties.type.const, oneOf[index].$ref]))
    const discriminator = oneOf.every(({ $ref }) => $ref) ? { propertyName: 'type', mapping } : undefined
    const closed = { oneOf, discriminator }
    if (sender === 'client') return closed
    const known = title ? this.#refer({ title: KNOWN + title }, closed, sender) : closed
    return { anyOf: [known, this.convert(UnknownFrame, sender)] }
  }

  #shape(source, sender) {
    // JSON leaves out TypeBox's symbols.
    const { anyOf, properties, patternProperties, const: value, ...schema } = JSON.parse(JSON.stringify(source))
    const convert = (part) => this.convert(part, sender)
    const members = anyOf ?? [source]

    if (members.every(isWord)) {
      const { type: _, ...notes } = schema
      const known = { type: 'string', enum: members.map((member) => member.const) }
      return { ...notes, ...(sender === 'server' ? { anyOf: [known, { type: 'string' }] } : known) }
    }
    if (anyOf?.every(isTagged)) return { ...schema, ...this.#taggedUnion(source, sender) }

    if (anyOf) schema.anyOf = anyOf.map(convert)
    // Without it, some generators choose 32 bits, which no time in milliseconds fits.
    if (schema.type === 'integer') schema.format = 'int64'
    if (value !== undefined) schema.enum = [value]
    if (schema.allOf) schema.allOf = schema.allOf.map(convert)
    if (schema.items) schema.items = convert(schema.items)
    if (patternProperties) schema.additionalProperties = convert(Object.values(patternProperties)[0])
    if (properties) {
      // A tag is always exact: it is what tells the members of a union apart.
      const field = (part, name) => this.convert(part, name === 'type' && isWord(part) ? 'client' : sender)
      schema.properties = mapValues(properties, field)
    }
    return schema
  }
}
