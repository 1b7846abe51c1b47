import { t } from '../../../lib/i18n/index.ts'
import { confirmsComposition } from '../composer/keys.ts'
import { chooseOption, focusCard, focusComposer, moveInList, openDialog, pressOnCard, stopTurn } from './controls.ts'

export interface Shortcut {
  label: string
  /** As `nameOf` gives them. `Mod` is Cmd on Apple's devices, and Ctrl elsewhere. */
  keys: string[]
  /** How to show them, if not each in turn. */
  shown?: string[]
  /** It works in a dialog too. */
  inDialogs?: boolean
  /** Left out if the message box handles it. */
  run?: (key: string) => void
}

export const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent)

export const shortcuts = (open: (what: 'palette' | 'keys') => void): Shortcut[] => [
  { label: t('Find a session or a command'), keys: ['Mod+k'], run: () => open('palette') },
  { label: t('Next session'), keys: ['Alt+ArrowDown', 'j'], run: () => moveInList(1) },
  { label: t('Previous session'), keys: ['Alt+ArrowUp', 'k'], run: () => moveInList(-1) },
  { label: t('Write a message'), keys: ['m'], run: focusComposer },
  { label: t('Bring back the last message'), keys: ['ArrowUp'] },
  { label: t('Steer the running turn'), keys: ['Alt+Enter'] },
  { label: t('Stop the turn'), keys: ['Escape'], run: stopTurn },
  { label: t('Go to the request'), keys: ['Mod+.'], inDialogs: true, run: focusCard },
  {
    label: t('Allow, or send the answer'),
    keys: ['y'],
    inDialogs: true,
    run: () => pressOnCard('[data-effect=allow_once]'),
  },
  { label: t('Deny the request'), keys: ['n'], inDialogs: true, run: () => pressOnCard('[data-effect=deny]') },
  {
    label: t('Choose an option'),
    keys: '123456789'.split(''),
    shown: ['1–9'],
    inDialogs: true,
    run: (key) => chooseOption(Number(key) - 1),
  },
  { label: t('Show the keys'), keys: ['Mod+/', '?'], run: () => open('keys') },
]

/** The key's name, unless it is meant for something else, such as a field or a shell. */
export function nameOf(event: KeyboardEvent) {
  const { key, altKey, ctrlKey, metaKey, shiftKey, repeat } = event
  const target = event.target as Element
  if (event.defaultPrevented || confirmsComposition(event) || target.closest('.xterm')) return undefined
  if (IS_APPLE ? ctrlKey : metaKey) return undefined
  // On Windows, AltGr comes as Ctrl and Alt.
  if (ctrlKey || metaKey) return altKey || (shiftKey && /^\p{L}$/u.test(key)) ? undefined : `Mod+${key.toLowerCase()}`
  if (altKey) return shiftKey ? undefined : `Alt+${key}`
  // A key that is held would go on to answer the next card, or to stop the turn once a dialog has closed.
  if (repeat && !'jk'.includes(key)) return undefined
  const field = target.closest('textarea, select, input:not([type=radio], [type=checkbox])')
  return !field || (key === 'Escape' && field.matches('.composer textarea')) ? key : undefined
}

export const isAvailable = ({ inDialogs }: Shortcut) => !!inDialogs || !openDialog()
