import { Command, CommandId } from '../../schemas/commands.ts'
import { commandParser } from '../sockets/index.ts'

/** The one gate for commands, from the socket and from HTTP. */
export const parseCommand = commandParser(Command)

/** The id to put in an error, even if the rest of the command is not valid. */
export function idOf(value: unknown): string | undefined {
  const { id } = Object(value) as { id?: unknown }
  return typeof id === 'string' && id.length <= (CommandId.maxLength ?? 0) ? id : undefined
}
