import type { Static, TObject, TSchema } from '@sinclair/typebox'
import { TypeCompiler, type TypeCheck, type ValueError } from '@sinclair/typebox/compiler'
import type { FastifySchemaCompiler } from 'fastify'
import { Refusal } from '../../lib/refusal.ts'
import { cut } from '../../lib/text.ts'

const checks = new WeakMap<TSchema, TypeCheck<TSchema>>()

function explain({ path, message, schema, value }: ValueError, what: string) {
  const field = path ? `\`${cut(path.slice(1), 100)}\` in ${what}` : what
  if (value === undefined && path) return `${field} is missing.`
  const choices = (schema.anyOf as TSchema[] | undefined)?.map((choice) => choice.const as string | undefined)
  const expected = choices?.every(Boolean) ? `expected one of ${choices.join(', ')}` : message.replace(/^E/, 'e')
  return `${field.replace(/^t/, 'T')} is not valid: ${expected}.`
}

/** The value if it fits the schema, with nothing coerced. A schema is compiled when it is first needed. */
export function checked<Schema extends TSchema>(schema: Schema, value: unknown, code: string, what: string) {
  let check = checks.get(schema)
  if (!check) checks.set(schema, (check = TypeCompiler.Compile(schema)))
  const error = check.Check(value) ? undefined : check.Errors(value).First()
  if (error) throw new Refusal(400, code, explain(error, what))
  return value as Static<Schema>
}

/** A query is all text, so its numbers and flags are read first. */
function typedQuery({ properties }: TObject, query: Record<string, unknown>) {
  const read = (type: unknown, text: unknown) => {
    if (type === 'integer' && /^-?\d+$/.test(String(text))) return Number(text)
    return type === 'boolean' && (text === 'true' || text === 'false') ? text === 'true' : text
  }
  return Object.fromEntries(Object.entries(query).map(([name, text]) => [name, read(properties[name]?.type, text)]))
}

export const validatorCompiler: FastifySchemaCompiler<TObject> =
  ({ schema, httpPart }) =>
  (data) => {
    try {
      if (httpPart !== 'querystring') return { value: checked(schema, data, 'invalid_request', `the ${httpPart}`) }
      return { value: checked(schema, typedQuery(schema, data), 'invalid_request', 'the query') }
    } catch (error) {
      return { error: error as Error }
    }
  }
