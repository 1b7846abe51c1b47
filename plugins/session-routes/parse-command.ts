import { Type } from '@sinclair/typebox'
import { Command, CommandId } from '../../schemas/commands.ts'
import { Refusal } from '../refusal.ts'
import { checked } from '../requests/validation.ts'

const Typed = Type.Object({ type: Type.String() })
const byType = new Map(Command.anyOf.map((schema) => [schema.properties.type.const as string, schema]))

/** The one gate for commands, from the socket and from HTTP. */
export function parseCommand(value: unknown): Command {
  const schema = byType.get(checked(Typed, value, 'invalid_command', 'the command').type)
  if (schema) return checked(schema, value, 'invalid_command', 'the command')
  throw new Refusal(400, 'unknown_command', `This server knows only these commands: ${[...byType.keys()].join(', ')}.`)
}

/** The id to put in an error, even if the rest of the command is not valid. */
export function idOf(value: unknown): string | undefined {
  const { id } = Object(value) as { id?: unknown }
  return typeof id === 'string' && id.length <= (CommandId.maxLength ?? 0) ? id : undefined
}
