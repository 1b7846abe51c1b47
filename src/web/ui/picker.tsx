import { ChevronDown, type LucideIcon } from 'lucide-preact'

interface PickerProps {
  label: string
  icon?: LucideIcon
  /** The label of choosing none, if that is possible. */
  any?: string
  /** Labels by value. */
  options: Record<string, string>
  value?: string
  onPick: (value?: string) => void
}

/** A chip with the system's own menu laid invisibly over it. */
export const Picker = ({ label, icon: Icon, any, options, value = '', onPick }: PickerProps) => (
  <span class={any && options[value] ? 'chip picker set' : 'chip picker'}>
    {Icon && <Icon />}
    <span class="clip" aria-hidden="true">
      {options[value] ?? label}
    </span>
    <ChevronDown />
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onPick(currentTarget.value || undefined)}>
      {any && <option value="">{any}</option>}
      {Object.entries(options).map(([id, text]) => (
        <option key={id} value={id}>
          {text}
        </option>
      ))}
    </select>
  </span>
)
