import { Type, type Static, type TObject, type TUnion } from '@sinclair/typebox'
import { Refusal } from '../../lib/refusal.ts'
import { checked } from '../requests/index.ts'

const Typed = Type.Object({ type: Type.String() })

export function parseFrame(data: Buffer, isBinary: boolean): unknown {
  try {
    if (!isBinary) return JSON.parse(data.toString())
  } catch {
    // Refused below.
  }
  throw new Refusal(400, 'invalid_json', 'A frame must be text that holds one JSON object.')
}

/** Checks a command against the member of the union that its `type` names, so that an error can name the field. */
export function commandParser<Union extends TUnion<TObject[]>>(union: Union) {
  const byType = new Map(union.anyOf.map((schema) => [schema.properties.type?.const as string, schema]))
  return (value: unknown): Static<Union> => {
    const schema = byType.get(checked(Typed, value, 'invalid_command', 'the command').type)
    if (schema) return checked(schema, value, 'invalid_command', 'the command')
    throw new Refusal(
      400,
      'unknown_command',
      `This server knows only these commands: ${[...byType.keys()].join(', ')}.`,
    )
  }
}
