import type { ComponentChild, ComponentChildren } from 'preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Choice } from '../../client/index.ts'
import { Code } from '../text/code.tsx'
import { useAction } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Failure } from '../ui/states.tsx'

/** One way to get an address. */
export interface AddressOption extends Choice {
  /** Its scheme is taken for an address that is typed without one. */
  example: string
  steps: ComponentChild[]
}

export const command = (code: string) => <Code code={code} title={t('In a terminal')} wrap />

interface AddressGuideProps {
  legend: string
  options: AddressOption[]
  /** The option that is chosen at first. */
  suggested?: string
  current?: string
  save: (url: string) => Promise<void>
  /** Further fields of the form. */
  children?: ComponentChildren
}

/** Walks through getting an address that leads to the server, which checks it before it is saved. */
export function AddressGuide({ legend, options, suggested, current = '', save, children }: AddressGuideProps) {
  const [chosen, choose] = useState(suggested)
  const [url, setUrl] = useState(current)
  const saving = useAction()
  const way = options.find(({ id }) => id === chosen) ?? options[0]!
  const typed = url.trim()
  const scheme = typed.includes('://') ? '' : `${way.example.split(':')[0]}://`
  return (
    <>
      <Choices legend={legend} choices={options} chosen={[way.id]} onPick={choose} />
      <ol class="steps">{way.steps.map((step) => step && <li>{step}</li>)}</ol>
      <form class="stack" onSubmit={saving.submit(() => save(scheme + typed))}>
        <input
          class="input"
          aria-label={t('Address')}
          required
          inputMode="url"
          autocapitalize="none"
          spellcheck={false}
          placeholder={way.example}
          value={url}
          onInput={({ currentTarget }) => setUrl(currentTarget.value)}
        />
        {children}
        <Failure message={saving.error} />
        <button class="button primary" disabled={saving.busy}>
          {saving.busy ? t('Checking…') : t('Check and save')}
        </button>
      </form>
    </>
  )
}
