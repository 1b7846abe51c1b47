import { Type, type Static } from '@sinclair/typebox'
import { MachineQuery } from './fleet.ts'
import { named, oneOf, optionalFlag, optionalText, time } from './shapes.ts'

const Agent = Type.Optional(Type.String({ maxLength: 200, description: '`claude` by default' }))

export const ImportListQuery = Type.Object({
  ...MachineQuery.properties,
  agent: Agent,
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, description: 'Sessions per page; 100 by default' })),
  cursor: Type.Optional(Type.String({ pattern: '^\\d{1,15}-.{1,400}$', description: 'The `next` of a page' })),
})
export type ImportListQuery = Static<typeof ImportListQuery>

export const OutsideSession = Type.Object(
  {
    agentSessionId: Type.String(),
    cwd: Type.String(),
    title: Type.String(),
    updatedAt: Type.Optional(time('When it last changed')),
    openInTerminal: optionalFlag('Another program has it open'),
    sessionId: optionalText('The session that it has been imported as'),
  },
  { title: 'OutsideSession', description: 'A session that was started outside Holdfast' },
)
export type OutsideSession = Static<typeof OutsideSession>

export const ImportList = named('ImportList', {
  imports: Type.Array(OutsideSession, { description: 'The newest first' }),
  next: optionalText('The cursor of the next page, if there is one'),
})
export type ImportList = Static<typeof ImportList>

export const ImportRequest = named('ImportRequest', {
  ...MachineQuery.properties,
  agentSessionId: Type.String({ minLength: 1, maxLength: 200 }),
  agent: Agent,
})
export type ImportRequest = Static<typeof ImportRequest>

export const NewestMessages = named('NewestMessages', {
  messages: Type.Array(
    Type.Object({
      type: oneOf(['user_message', 'assistant_text']),
      text: Type.String({ description: 'A long one is cut, and ends in `…`' }),
    }),
    { description: 'Oldest first. Empty if the agent cannot tell without reading the whole history' },
  ),
})
export type NewestMessages = Static<typeof NewestMessages>

export const NewestQuery = Type.Object(ImportRequest.properties)

export const ForkRequest = named('ForkRequest', {
  at: Type.Optional(
    Type.Integer({ minimum: 2, description: 'Go on from just before this `pos`. By default, the end' }),
  ),
  worktree: optionalFlag('Work in a new worktree, which has the files of that moment'),
})
export type ForkRequest = Static<typeof ForkRequest>

export const HandBack = named('HandBack', {
  command: Type.String({ description: "Continues the session in a terminal on the server's machine" }),
})
export type HandBack = Static<typeof HandBack>
