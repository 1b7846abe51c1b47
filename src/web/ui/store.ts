// Joins the client library's objects to Preact. The app's own shared state is in signals.
import { signal, type Signal } from '@preact/signals'
import type { Observable } from '../../client/index.ts'

const signals = new WeakMap<object, Signal<unknown>>()

/** The current view of a client, a conversation or a session list. A component that reads it renders when it changes. */
export function viewOf<View>(source: Observable<View>): View {
  if (!signals.has(source)) {
    const announced = signal<unknown>()
    source.subscribe((view) => (announced.value = view))
    signals.set(source, announced)
  }
  // Reading the signal subscribes. Its value can be a frame behind, so the source's own is returned.
  // oxlint-disable-next-line no-unused-expressions
  signals.get(source)!.value
  return source.view
}
