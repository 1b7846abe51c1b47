import type { ComponentChildren } from 'preact'
import { useId } from 'preact/hooks'
import type { Choice } from '../../../schemas/index.ts'

interface ChoicesProps {
  legend: ComponentChildren
  choices: (Choice & { preview?: string; badge?: string; lang?: string })[]
  chosen: (string | undefined)[]
  multiple?: boolean
  onPick: (id: string) => void
  children?: ComponentChildren
}

/** Radio buttons or checkboxes, as rows that a thumb can hit. */
export function Choices({ legend, choices, chosen, multiple, onPick, children }: ChoicesProps) {
  const name = useId()
  return (
    <fieldset class="choices">
      <legend>{legend}</legend>
      <div class="group">
        {choices.map(({ id, label, description, preview, badge, lang }) => (
          <label class="row" key={id}>
            <input
              type={multiple ? 'checkbox' : 'radio'}
              name={name}
              checked={chosen.includes(id)}
              onChange={() => onPick(id)}
            />
            <span class="row-text" lang={lang}>
              {label}
              {description && <small>{description}</small>}
              {preview && <pre class="preview">{preview}</pre>}
            </span>
            {badge && <span class="badge attention">{badge}</span>}
          </label>
        ))}
        {children}
      </div>
    </fieldset>
  )
}
