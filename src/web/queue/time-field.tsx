import { t } from '../../../lib/i18n/index.ts'

/** A time as a `datetime-local` field has it: to the minute, in the device's zone. */
export const fieldValueOf = (time: number) =>
  new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16)

/** The time in such a field, which must be still to come. */
export function futureTime(value: string) {
  const time = new Date(value).getTime()
  if (time > Date.now()) return time
  throw new Error(t('Choose a time that has not passed.'))
}

export const TimeField = ({
  label,
  value,
  onInput,
}: {
  label: string
  value: string
  onInput: (value: string) => void
}) => (
  <label class="field">
    <span>{label}</span>
    <input
      class="input"
      type="datetime-local"
      value={value}
      onInput={({ currentTarget }) => onInput(currentTarget.value)}
    />
  </label>
)
