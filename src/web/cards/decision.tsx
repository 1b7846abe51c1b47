import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { ApprovalOption } from '../../../schemas/index.ts'
import { confirmsComposition } from '../composer/keys.ts'

/** A denial that is being written. */
export interface Denial {
  optionId: string
  reason: string
}

interface DecisionProps {
  /** A denial goes at once, and a link leads to its reason. */
  quick?: boolean
  denial?: Denial
  onDenial: (denial?: Denial) => void
  options: ApprovalOption[]
  canAllow: boolean
  canDeny: boolean
  /** Asks why, before a denial. */
  reasonPrompt?: string
  onDecide: (optionId: string, message?: string) => void
  /** Gets a reason that was typed but not sent, when its field goes away. */
  onUnsent: (reason: string) => void
}

function Reason({
  prompt,
  label,
  text,
  focus,
  onInput,
  disabled,
  onBack,
  onSend,
  onUnsent,
}: {
  prompt: string
  label: string
  text: string
  focus: boolean
  onInput: (text: string) => void
  disabled: boolean
  onBack: () => void
  onSend: (reason?: string) => void
  onUnsent: (reason: string) => void
}) {
  const field = useRef<HTMLInputElement>(null)
  const unsent = useRef(text.trim())
  useLayoutEffect(() => {
    if (focus) field.current?.focus()
    return () => {
      if (unsent.current) onUnsent(unsent.current)
    }
  }, [])
  function send() {
    unsent.current = ''
    onSend(field.current?.value.trim() || undefined)
  }
  return (
    <>
      <input
        ref={field}
        class="input"
        aria-label={prompt}
        placeholder={prompt}
        value={text}
        onInput={({ currentTarget: { value } }) => {
          unsent.current = value.trim()
          onInput(value)
        }}
        enterKeyHint="send"
        onKeyDown={(event) => event.key === 'Enter' && !confirmsComposition(event) && !disabled && send()}
      />
      <div class="actions">
        <button class="button" onClick={onBack}>
          {t('Back')}
        </button>
        <button class="button danger" disabled={disabled} onClick={(event) => event.detail < 2 && send()}>
          {label}
        </button>
      </div>
    </>
  )
}

/** The agent's own options, under its own labels: they say exactly what each grants. */
export function Decision({
  quick,
  options,
  canAllow,
  canDeny,
  reasonPrompt,
  denial,
  onDenial,
  onDecide,
  onUnsent,
}: DecisionProps) {
  // A denial that was begun on an earlier visit must not take the focus.
  const [justChosen, setJustChosen] = useState(false)
  const denying = options.find(({ id }) => id === denial?.optionId)
  if (denial && denying && reasonPrompt) {
    return (
      <Reason
        prompt={reasonPrompt}
        label={denying.label}
        text={denial.reason}
        focus={justChosen}
        onInput={(reason) => onDenial({ ...denial, reason })}
        disabled={!canDeny}
        onBack={() => onDenial(undefined)}
        onUnsent={onUnsent}
        onSend={(reason) => {
          // From here on the outbox has the words. A second copy would come back after a reload.
          onDenial(undefined)
          onDecide(denying.id, reason)
        }}
      />
    )
  }

  const primary = options.find(({ effect }) => effect === 'allow_once')
  const refusal = options.find(({ effect }) => effect === 'deny')
  function explain({ id }: ApprovalOption) {
    setJustChosen(true)
    onDenial({ optionId: id, reason: '' })
  }
  function button(option: ApprovalOption) {
    const denies = option.effect === 'deny'
    function choose(event: MouseEvent) {
      // The second half of a double tap would land on the card that has moved into this one's place.
      if (event.detail > 1) return
      if (denies && reasonPrompt && !quick) explain(option)
      else onDecide(option.id)
    }
    const look = option === primary ? 'primary' : option.effect === 'allow_always' ? 'always' : ''
    return (
      <button
        key={option.id}
        class={`button ${look}`}
        data-effect={option.effect}
        disabled={!(denies ? canDeny : canAllow)}
        onClick={choose}
      >
        {option.label}
      </button>
    )
  }

  const sideBySide = primary && refusal && primary.label.length + refusal.label.length < 24
  const paired = sideBySide ? [refusal, primary] : []
  return (
    <>
      {sideBySide && <div class="actions">{paired.map(button)}</div>}
      {options.filter((option) => !paired.includes(option)).map(button)}
      {quick && reasonPrompt && refusal && (
        <button class="link add-reason" onClick={() => explain(refusal)}>
          {t('Add a reason')}
        </button>
      )}
    </>
  )
}
