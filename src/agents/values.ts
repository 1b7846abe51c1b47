// Much of what an agent sends has no fixed shape, so it is read without trusting it.
export type Fields = Record<string, unknown>

export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value && !Array.isArray(value) ? (value as Fields) : {}

export const textIn = (value: unknown) => (typeof value === 'string' && value ? value : undefined)

export const without = (fields: Fields, names: string[]): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== null && !names.includes(name)))
