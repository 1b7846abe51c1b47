import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { ApprovalOption } from '../../../schemas/index.ts'
import { confirmsComposition } from '../composer/keys.ts'

interface DecisionProps {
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
  disabled,
  onBack,
  onSend,
  onUnsent,
}: {
  prompt: string
  label: string
  disabled: boolean
  onBack: () => void
  onSend: (reason?: string) => void
  onUnsent: (reason: string) => void
}) {
  const field = useRef<HTMLInputElement>(null)
  const unsent = useRef('')
  useLayoutEffect(() => {
    field.current?.focus()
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
        onInput={({ currentTarget }) => (unsent.current = currentTarget.value.trim())}
        enterKeyHint="send"
        onKeyDown={(event) => event.key === 'Enter' && !confirmsComposition(event) && !disabled && send()}
      />
      <div class="actions">
        <button class="button" onClick={onBack}>
          Back
        </button>
        <button class="button danger" disabled={disabled} onClick={(event) => event.detail < 2 && send()}>
          {label}
        </button>
      </div>
    </>
  )
}

/** The agent's own options, under its own labels: they say exactly what each grants. */
export function Decision({ options, canAllow, canDeny, reasonPrompt, onDecide, onUnsent }: DecisionProps) {
  const [denial, setDenial] = useState<ApprovalOption>()
  if (denial && reasonPrompt) {
    return (
      <Reason
        prompt={reasonPrompt}
        label={denial.label}
        disabled={!canDeny}
        onBack={() => setDenial(undefined)}
        onUnsent={onUnsent}
        onSend={(reason) => onDecide(denial.id, reason)}
      />
    )
  }

  const primary = options.find(({ effect }) => effect === 'allow_once')
  const refusal = options.find(({ effect }) => effect === 'deny')
  function button(option: ApprovalOption) {
    const denies = option.effect === 'deny'
    function choose(event: MouseEvent) {
      // The second half of a double tap would land on the card that has moved into this one's place.
      if (event.detail > 1) return
      if (denies && reasonPrompt) setDenial(option)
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
  if (!sideBySide) return <>{options.map(button)}</>
  return (
    <>
      <div class="actions">{[refusal, primary].map(button)}</div>
      {options.filter((option) => option !== primary && option !== refusal).map(button)}
    </>
  )
}
