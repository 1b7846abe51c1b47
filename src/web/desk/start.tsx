import { signal } from '@preact/signals'
import { hasKeyboard } from '../composer/keys.ts'
import type { Server } from '../server.ts'
import { lazy } from '../ui/lazy.tsx'

/** The screen that the keys act on. `id` is empty outside a session. */
export interface DeskProps {
  server: Server
  id: string
}

const Shortcuts = lazy(() => import('./shortcuts.tsx'))

/** A tablet shows that it has a keyboard only by its use. Pressing Ctrl or Cmd is in time for the key that follows. */
const wanted = signal(hasKeyboard())
addEventListener('keydown', ({ ctrlKey, metaKey, altKey, key }) => {
  if (ctrlKey || metaKey || altKey || key === 'Tab') wanted.value = true
})

/** The command palette and the keys, which a phone never loads. */
export const Desk = (props: DeskProps) => (wanted.value ? <Shortcuts {...props} /> : null)
