import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalText } from './shapes.ts'

export const McpServer = named('McpServer', {
  name: Type.String(),
  status: oneOf(['connected', 'connecting', 'failed', 'needs_login', 'disabled']),
  error: optionalText("Why it failed, in the agent's words"),
})
export type McpServer = Static<typeof McpServer>
