import { humanize } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { isRecord, type Input } from '../../../lib/tool-input.ts'

const MAX_DEPTH = 12

function Value({ value, depth }: { value: unknown; depth: number }) {
  if (typeof value === 'string') return <>{safeText(value)}</>
  if (typeof value === 'number') return <>{value}</>
  if (typeof value === 'boolean') return <>{value ? t('Yes') : t('No')}</>
  if (!value) return <>{t('None')}</>
  if (depth > MAX_DEPTH) return <>{JSON.stringify(value)}</>
  if (isRecord(value)) return <Fields input={value} depth={depth + 1} />
  return (
    <ul>
      {(value as unknown[]).map((each) => (
        <li>
          <Value value={each} depth={depth + 1} />
        </li>
      ))}
    </ul>
  )
}

/** Any input, as labelled values. */
export function Fields({ input, except = [], depth = 0 }: { input: Input; except?: string[]; depth?: number }) {
  const entries = Object.entries(input).filter(([name]) => !except.includes(name))
  if (!entries.length) return null
  return (
    <dl class="facts">
      {entries.map(([name, value]) => (
        <>
          <dt>{humanize(name)}</dt>
          <dd>
            <Value value={value} depth={depth} />
          </dd>
        </>
      ))}
    </dl>
  )
}
