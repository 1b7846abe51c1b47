// An elicitation is a request for the user's input: a form, or an address to open. MCP and ACP give it the same shape.
import type { Question } from '../../schemas/controls.ts'
import type { ReplyRules } from '../../schemas/replies.ts'
import type { Card, Choice } from './open-cards.ts'
import { fieldsOf, textIn, type Fields } from './values.ts'

type Value = string | number | boolean | string[]

export type Elicited = { action: 'accept'; content?: Record<string, Value> } | { action: 'decline' | 'cancel' }

export interface Elicitation {
  message: string
  url?: unknown
  requestedSchema?: unknown
}

interface Field {
  key: string
  question: Question
  /** Undefined for a field that stays empty. */
  valueOf(replies: string[]): Value | undefined
}

export const NOT_ANSWERED: Elicited = { action: 'cancel' }

const listIn = (value: unknown): unknown[] => (Array.isArray(value) ? value : [])
const numberIn = (value: unknown) => (typeof value === 'number' ? value : undefined)

/** Replies go by a question's text and an option's label, so one that repeats gets its key beside it. */
const distinct = <Item extends { label: string; key: string }>(items: Item[]) =>
  items.map((item) =>
    items.some((other) => other !== item && other.label === item.label)
      ? { ...item, label: `${item.label} (${item.key})` }
      : item,
  )

/** The values that a field is limited to, in any of the ways that JSON Schema has of listing them. */
function optionsOf(schema: Fields): { label: string; value: unknown; description?: string }[] {
  if (schema.type === 'boolean') return [true, false].map((value) => ({ label: value ? 'Yes' : 'No', value }))
  const { oneOf, anyOf, enum: values, enumNames } = schema.type === 'array' ? fieldsOf(schema.items) : schema
  const plain = listIn(values).map((value, at) => ({ const: value, title: listIn(enumNames)[at] }))
  const options = [...listIn(oneOf ?? anyOf), ...plain].map(fieldsOf).map(({ const: value, title, description }) => {
    const key = String(value)
    return { key, label: textIn(title)?.trim() || key.trim() || 'None', value, description: textIn(description) }
  })
  return distinct(options)
}

function rulesOf(schema: Fields, hasOptions: boolean): ReplyRules {
  const { type, format, pattern } = schema
  return {
    type: hasOptions ? 'option' : type === 'number' || type === 'integer' ? type : 'text',
    format: textIn(format),
    pattern: textIn(pattern),
    min: numberIn(schema.minItems ?? schema.minimum ?? schema.minLength),
    max: numberIn(schema.maxItems ?? schema.maximum ?? schema.maxLength),
  }
}

function fieldOf(key: string, label: string, schema: Fields, required: boolean): Field {
  const options = optionsOf(schema)
  const accepts = rulesOf(schema, options.length > 0)
  const multiSelect = schema.type === 'array' || undefined
  const preset = (schema.default ?? undefined) as Value | undefined
  const presetLabels = [preset ?? []].flat().map((each) => options.find(({ value }) => value === each)?.label ?? each)
  const notes = [textIn(schema.description), presetLabels.join('') && `If left empty: ${presetLabels.join(', ')}`]
  // A list can be required and yet have nothing in it.
  const fallback = preset ?? (required && multiSelect && !accepts.min ? [] : undefined)

  function parse(reply: string) {
    if (accepts.type === 'option') return options.find(({ label }) => label === reply)?.value
    return accepts.type === 'text' ? reply : Number(reply.normalize('NFKC'))
  }
  return {
    key,
    question: {
      question: [label, ...notes].filter(Boolean).join('\n'),
      options: options.map(({ label, description }) => ({ label, description })),
      multiSelect,
      optional: !required || fallback !== undefined || undefined,
      accepts,
    },
    valueOf: (replies) =>
      replies.length === 0 ? fallback : ((multiSelect ? replies.map(parse) : parse(replies[0]!)) as Value),
  }
}

function formOf({ message, requestedSchema }: Elicitation) {
  const { properties, required } = fieldsOf(requestedSchema)
  const named = Object.entries(fieldsOf(properties)).map(([key, property]) => {
    const schema = fieldsOf(property)
    return { key, schema, label: textIn(schema.title) ?? key }
  })
  // The message leads the first question, which is what every client and notification shows.
  return distinct(named).map(({ key, label, schema }, at) =>
    fieldOf(key, at === 0 ? `${message}\n\n${label}`.trim() : label, schema, listIn(required).includes(key)),
  )
}

const choices = (label: string, result: Choice<Elicited>['result']): Choice<Elicited>[] => [
  { id: 'allow', label, effect: 'allow_once', result },
  { id: 'deny', label: 'Decline', effect: 'deny', result: () => ({ action: 'decline' }) },
]

export function elicitationCard(request: Elicitation): Card<Elicited> {
  const { message } = request
  const url = textIn(request.url)
  if (url) {
    const accept = (): Elicited => ({ action: 'accept' })
    return { kind: 'tool', name: 'OpenAddress', input: { message, url }, choices: choices('I will open it', accept) }
  }
  const form = formOf(request)
  const submit: Choice<Elicited>['result'] = ({ answers = {} }) => {
    const replies = new Map(Object.entries(answers))
    const values = form.flatMap((field) => {
      const given = [replies.get(field.question.question) ?? []].flat().filter((reply) => reply.trim())
      const value = field.valueOf(given)
      return value === undefined ? [] : [[field.key, value] as const]
    })
    return { action: 'accept', content: Object.fromEntries(values) }
  }
  if (form.length === 0)
    return { kind: 'tool', name: 'Confirm', input: { message }, choices: choices('Accept', submit) }
  const questions = form.map(({ question }) => question)
  return { kind: 'question', name: 'Form', input: { questions }, choices: choices('Submit', submit) }
}
