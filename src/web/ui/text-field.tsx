interface TextFieldProps {
  label: string
  placeholder?: string
  value?: string
  onInput: (value: string) => void
}

/** For a name, a path or a command, which a phone must not correct. */
export const TextField = ({ label, placeholder, value = '', onInput }: TextFieldProps) => (
  <label class="field">
    <span>{label}</span>
    <input
      class="input"
      autocapitalize="none"
      autocomplete="off"
      spellcheck={false}
      placeholder={placeholder}
      value={value}
      onInput={({ currentTarget }) => onInput(currentTarget.value)}
    />
  </label>
)
