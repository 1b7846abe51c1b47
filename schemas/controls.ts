import { Type, type Static } from '@sinclair/typebox'
import { named, oneOf, optionalFlag, optionalText, time } from './shapes.ts'

export const Choice = named('Choice', {
  id: Type.String(),
  label: Type.String(),
  description: Type.Optional(Type.String()),
  asks: optionalFlag('On a mode: it asks before it runs a command. No other mode is carried over to a new session'),
  efforts: Type.Optional(
    Type.Array(Type.String(), { description: 'On a model: the efforts that it takes, if that is known' }),
  ),
})
export type Choice = Static<typeof Choice>

export const Controls = Type.Object(
  {
    steer: Type.Boolean({ description: 'A message can join a running turn' }),
    modes: Type.Array(Choice, { description: 'What `configure` accepts as `mode`. The first is the default' }),
    models: Type.Array(Choice, { description: 'What to offer as `model`. The first is the default' }),
    efforts: Type.Optional(
      Type.Array(Choice, { description: 'What `configure` accepts as `effort`. `auto` leaves it to the agent' }),
    ),
    commands: Type.Array(
      named('SlashCommand', {
        name: Type.String({ description: 'Without the slash' }),
        description: Type.String(),
        hint: optionalText('What may follow it'),
      }),
    ),
  },
  { title: 'Controls', description: 'What an agent supports' },
)
export type Controls = Static<typeof Controls>

export const UsageLimit = named('UsageLimit', {
  status: oneOf(['allowed', 'near', 'reached']),
  used: Type.Optional(Type.Number({ description: 'How much of it is used: 1 is all' })),
  window: optionalText("The agent's name for this limit, such as `five_hour` or `seven_day`"),
  resetsAt: Type.Optional(time('When it resets. After that, the rest says nothing')),
  overage: optionalFlag('Work goes on past it, as extra usage that is charged'),
})
export type UsageLimit = Static<typeof UsageLimit>

export const Usage = named('Usage', {
  costUsd: Type.Optional(Type.Number({ description: "The whole session's cost, as the agent estimates it" })),
  contextTokens: Type.Optional(Type.Integer()),
  contextLimit: Type.Optional(Type.Integer()),
  limit: Type.Optional(UsageLimit),
})
export type Usage = Static<typeof Usage>

export const BackgroundTask = named('BackgroundTask', {
  id: Type.String(),
  kind: oneOf(['agent', 'command', 'schedule'], {
    description: 'A subagent, a program, or work that is set for later',
  }),
  description: Type.String(),
})
export type BackgroundTask = Static<typeof BackgroundTask>

export const Question = Type.Object(
  {
    question: Type.String(),
    header: optionalText('A short name for it'),
    options: Type.Array(
      Type.Object({
        label: Type.String(),
        description: Type.Optional(Type.String()),
        preview: optionalText('What choosing it would look like'),
      }),
    ),
    multiSelect: Type.Optional(Type.Boolean()),
    optional: optionalFlag('It may be left without a reply'),
    accepts: Type.Optional(
      Type.Object(
        {
          type: oneOf(['text', 'number', 'integer', 'option'], { description: '`option` takes no free text' }),
          format: optionalText('For text: `email`, `uri`, `date` or `date-time`'),
          pattern: optionalText('For text: a regular expression'),
          min: Type.Optional(Type.Number()),
          max: Type.Optional(Type.Number()),
        },
        {
          description:
            'On a field of a form. Any other reply is refused. `min` and `max` limit the number of replies if `multiSelect`, or else a number or the length of a text',
        },
      ),
    ),
  },
  { title: 'Question', description: 'Answered with the label of an option or with free text; a list if `multiSelect`' },
)
export type Question = Static<typeof Question>

export const QuestionInput = named('QuestionInput', { questions: Type.Array(Question) })
export type QuestionInput = Static<typeof QuestionInput>
