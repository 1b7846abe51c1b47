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

/** Renders again whenever one of them changes. */
export function useSources(sources: Source[]) {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0)
  useLayoutEffect(() => {
    const stops = sources.map((source) => source.subscribe(() => redraw()))
    return () => stops.forEach((stop) => stop())
  }, [sources.length, ...sources])
}

export function useCell<Value>(cell: Cell<Value>) {
  useSources([cell])
  return cell.value
}

/** The current views of clients, conversations or session lists. */
export function useViews<View>(sources: (Source & { view: View })[]) {
  useSources(sources)
  return sources.map(({ view }) => view)
}

export const useView = <View>(source: Source & { view: View }) => useViews([source])[0] as View

/** Something that is open for as long as the component is shown. Give the component a key to open another. */
export function useOpened<Opened extends { close(): void }>(open: () => Opened) {
  const [opened] = useState(open)
  useLayoutEffect(() => () => opened.close(), [])
  return opened
}
