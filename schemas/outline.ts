import { Type, type Static } from '@sinclair/typebox'
import { named, optionalCount, optionalFlag, time } from './shapes.ts'

export const OutlineQuery = Type.Object({
  before: optionalCount('Only the prompts before this `pos`'),
  limit: optionalCount('At most so many; 100 by default', 1, 1000),
})
export type OutlineQuery = Static<typeof OutlineQuery>

export const Outline = named('Outline', {
  prompts: Type.Array(
    Type.Object({
      pos: Type.Integer(),
      text: Type.String({ description: "Its first 200 characters or, with no text, its attachments' names" }),
      at: time('When it was sent'),
      damaged: optionalFlag('A message is here that cannot be read. `text` is that of the notice `event_damaged`'),
    }),
    { description: 'The newest messages that began a turn, oldest first. Abandoned ones are left out' },
  ),
  more: Type.Boolean({ description: 'There are earlier ones' }),
})
export type Outline = Static<typeof Outline>

const positions = (description: string) => Type.Array(Type.Integer(), { description })

export const Skipped = Type.Object(
  {
    steps: positions("The `pos` of each `tool_call` that is left out, but for subagents'"),
    failed: positions('The `pos` of each failed `tool_result` of such a call'),
  },
  { title: 'Skipped', description: 'On a folded page: what its gaps hold' },
)
export type Skipped = Static<typeof Skipped>
