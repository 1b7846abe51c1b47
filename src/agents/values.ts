// Much of what an agent sends has no fixed shape, so it is read without trusting it.
import { isRecord } from '../../lib/tool-input.ts'

export type Fields = Record<string, unknown>

export const fieldsOf = (value: unknown): Fields => (isRecord(value) ? value : {})

export const textIn = (value: unknown) => (typeof value === 'string' && value ? value : undefined)

export const without = (fields: Fields, names: string[]): Fields =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => value !== null && !names.includes(name)))

/** A prompt's `briefing`, marked as not being the user's words. Nothing in it can close the mark. */
export const briefingBlocks = (briefing: string | undefined) =>
  briefing === undefined
    ? []
    : [
        {
          type: 'text' as const,
          text: `<system-reminder>\n${briefing.replaceAll('</system-reminder', '<\\/system-reminder')}\n</system-reminder>\n\n`,
        },
      ]
