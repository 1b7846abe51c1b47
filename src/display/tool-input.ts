// A tool's input is whatever a model wrote, so it is read without trusting its shape.
export type Input = Record<string, unknown>

export const isRecord = (value: unknown): value is Input =>
  typeof value === 'object' && !!value && !Array.isArray(value)
export const asInput = (value: unknown): Input =>
  isRecord(value) ? value : value === undefined || value === null ? {} : { input: value }
export const asText = (value: unknown) => (typeof value === 'string' ? value : '')
export const asRecords = (value: unknown) => (Array.isArray(value) ? value.filter(isRecord) : [])

/** Those of these fields that hold text. Anything else in their place has to be shown as it is. */
export const textFields = (input: Input, ...names: string[]) => names.filter((name) => typeof input[name] === 'string')
