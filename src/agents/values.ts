// Much of what an agent sends has no fixed shape, so it is read without trusting it.
import { isRecord } from '../../lib/tool-input.ts'

export type Fields = Record<string, unknown>

export const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {})

export const textIn = (value: unknown) => (typeof value === 'string' && value ? value : undefined)

export const without = (fields: Fields, names: string[]): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== null && !names.includes(name)))
