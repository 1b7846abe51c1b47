// What a device remembers of its reading: the place in each conversation, and answers that are half written.
import { useState } from 'preact/hooks'
import { KeyValueStore } from '../offline/key-value-store.ts'
import type { Spot } from './reading-place.ts'

/** The entries that were written longest ago go first. */
const MOST = 200

type Entry = [session: string, name: string, value: unknown]
type Reading = { server: { url: string }; conversation: { id: string }; readOnly?: boolean }

/** Without `spot`, the reader was at the end, and had seen all up to `head`. */
export interface SavedPlace {
  spot?: Spot
  head?: number
  /** Positions in the turns whose steps were open. */
  opened?: number[]
  unfolded?: number[]
}

const entriesOf = (url: string) => new KeyValueStore(url).get<Entry[]>('reading') ?? []

function replace(url: string, session: string, drops: (name: string) => boolean, added: Entry[] = []) {
  const all = entriesOf(url)
  const kept = all.filter(([id, name]) => id !== session || !drops(name))
  if (added.length > 0 || kept.length < all.length)
    new KeyValueStore(url).set('reading', [...kept, ...added].slice(-MOST))
}

// The viewer of a shared link leaves nothing on their device.
export const recall = <Value>({ server, conversation, readOnly }: Reading, name: string) =>
  (readOnly ? [] : entriesOf(server.url)).find((entry) => entry[0] === conversation.id && entry[1] === name)?.[2] as
    | Value
    | undefined

export function remember({ server, conversation: { id }, readOnly }: Reading, name: string, value: unknown) {
  // A conversation saves its place as it leaves the screen, which can be after the device was wiped.
  if (readOnly || !new KeyValueStore(server.url).get('paired')) return
  replace(server.url, id, (each) => each === name, value === undefined ? [] : [[id, name, value]])
}

export const forgetReading = (url: string, session: string) => replace(url, session, () => true)

const answerName = (card: string) => `answer ${card}`

/** Drops what was written for any card but these. */
export function keepAnswers({ server, conversation, readOnly }: Reading, cards: string[]) {
  if (!readOnly)
    replace(server.url, conversation.id, (name) => name !== 'place' && !cards.map(answerName).includes(name))
}

/** State for what has been filled in on a card. */
export function useHalfAnswer<Value extends object>(chat: Reading, card: string) {
  const [value, setValue] = useState(() => recall<Partial<Value>>(chat, answerName(card)) ?? ({} as Partial<Value>))
  function change(fields: Partial<Value>) {
    setValue((before) => {
      const after = { ...before, ...fields }
      remember(chat, answerName(card), after)
      return after
    })
  }
  return [value, change] as const
}
