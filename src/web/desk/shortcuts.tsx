import { useLayoutEffect, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { Sheet } from '../ui/sheet.tsx'
import { IS_APPLE, isAvailable, nameOf, shortcuts, type Shortcut } from './keys.ts'
import { Palette } from './palette.tsx'
import type { DeskProps } from './start.tsx'
import './desk.css'

function capOf(key: string) {
  const caps: Partial<Record<string, string>> = {
    Mod: IS_APPLE ? '⌘' : t('key::Ctrl'),
    Alt: IS_APPLE ? '⌥' : t('key::Alt'),
    Escape: t('key::Esc'),
    Enter: '↵',
    ArrowUp: '↑',
    ArrowDown: '↓',
  }
  return caps[key] ?? key.toUpperCase()
}

const KeyList = ({ all, onClose }: { all: Shortcut[]; onClose: () => void }) => (
  <Sheet title={t('Keyboard shortcuts')} onClose={onClose}>
    <dl class="group key-list">
      {all.map(({ label, keys, shown = keys }) => (
        <div key={label} class="row">
          <dt>{label}</dt>
          {shown.map((combination) => (
            <dd key={combination}>
              {combination.split('+').map((key) => (
                <kbd key={key}>{capOf(key)}</kbd>
              ))}
            </dd>
          ))}
        </div>
      ))}
    </dl>
    <p class="muted">{t('Letters work outside text fields. To answer a request, go to it first.')}</p>
  </Sheet>
)

/** Listens to the keys, and shows the palette and the list of keys. */
export default function Shortcuts(props: DeskProps) {
  const [open, setOpen] = useState<'palette' | 'keys'>()
  const close = () => setOpen(undefined)
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const key = nameOf(event)
      if (!key) return
      const shortcut = shortcuts(setOpen).find(({ keys }) => keys.includes(key))
      if (!shortcut?.run || !isAvailable(shortcut)) return
      event.preventDefault()
      shortcut.run(key)
    }
    addEventListener('keydown', onKeyDown)
    return () => removeEventListener('keydown', onKeyDown)
  }, [])
  if (open === 'keys') return <KeyList all={shortcuts(setOpen)} onClose={close} />
  return open ? <Palette {...props} showKeys={() => setOpen('keys')} onClose={close} /> : null
}
