import type { ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { useAction } from '../ui/async.ts'
import { Failure } from '../ui/states.tsx'
import { suggestDeviceName } from './device.ts'

interface PairFormProps {
  verb: string
  code?: string
  action: ReturnType<typeof useAction>
  redeem: (code: string, name: string) => Promise<unknown>
  /** Fields that come first. */
  children?: ComponentChildren
}

/** A pasted link shows as its code, since the field is too narrow for the rest. */
const codeIn = (typed: string) => /#pair=([\w-]+)/.exec(typed)?.[1] ?? typed

export function PairForm({ verb, code: given = '', action, redeem, children }: PairFormProps) {
  const [code, setCode] = useState(given)
  const [name, setName] = useState(suggestDeviceName)
  return (
    <form class="stack" onSubmit={action.submit(() => redeem(code, name.trim()))}>
      {children}
      <label class="field">
        <span>{t('Pairing code')}</span>
        <input
          class="input pairing-code"
          required
          autocomplete="one-time-code"
          autocapitalize="characters"
          spellcheck={false}
          value={code}
          onInput={({ currentTarget }) => setCode(codeIn(currentTarget.value))}
        />
      </label>
      <label class="field">
        <span>{t('Name of this device')}</span>
        <input
          class="input"
          required
          maxLength={64}
          pattern=".*\S.*"
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
      </label>
      <Failure message={action.error} />
      <button class="button primary" disabled={action.busy}>
        {verb}
      </button>
    </form>
  )
}
