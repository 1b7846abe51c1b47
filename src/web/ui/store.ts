import { useLayoutEffect, useReducer, useState } from 'preact/hooks'

interface Source {
  subscribe(listener: () => void): () => void
}

/** A value that lives outside any component. */
export class Cell<Value> implements Source {
  #listeners = new Set<() => void>()
  value: Value

  constructor(value: Value) {
    this.value = value
  }

  set(value: Value) {
    this.value = value
    for (const listener of this.#listeners) listener()
  }

  subscribe(listener: () => void) {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }
}

function useSource<Value>(source: Source, read: () => Value) {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0)
  useLayoutEffect(() => source.subscribe(() => redraw()), [source])
  return read()
}

export const useCell = <Value>(cell: Cell<Value>) => useSource(cell, () => cell.value)

/** The current view of a client, a conversation or a session list. */
export const useView = <View>(source: Source & { view: View }) => useSource(source, () => source.view)

/** Something that is open for as long as the component is shown. Give the component a key to open another. */
export function useOpened<Opened extends { close(): void }>(open: () => Opened) {
  const [opened] = useState(open)
  useLayoutEffect(() => () => opened.close(), [])
  return opened
}
