import { t } from '../../../lib/i18n/index.ts'
import { CopyButton, ShowMore } from '../ui/buttons.tsx'
import { useState } from 'preact/hooks'
import { safeText, withoutColours } from '../../../lib/safe-text.ts'
import { patternOf, useSearchTarget } from '../search/search-target.ts'
import { Highlighted } from './highlight.tsx'

export const languageOf = (path: string) => /\.(\w+)$/.exec(path)?.[1]

interface CodeProps {
  code: string
  language?: string
  title?: string
  /** Long lines wrap, so that no part of them is out of sight. */
  wrap?: boolean
}

export const Code = ({ code, language, title = language, wrap }: CodeProps) => (
  <div class="code">
    <div class="code-head">
      <span>{title}</span>
      <CopyButton text={code} label={t('Copy code')} />
    </div>
    <pre class={wrap ? 'wrap' : undefined} tabIndex={wrap ? undefined : 0}>
      <code>
        <Highlighted code={safeText(code)} language={language} />
      </code>
    </pre>
  </div>
)

const OUTPUT_STEP = 50_000

/** What a tool printed. It can be megabytes, so it is laid out a part at a time. */
export function Output({ text, failed }: { text: string; failed?: boolean }) {
  const [asked, setShown] = useState(OUTPUT_STEP)
  const searchTarget = useSearchTarget()
  const shown = Math.max(asked, searchTarget ? text.search(patternOf(searchTarget)) + OUTPUT_STEP / 10 : 0)
  return (
    <div class={failed ? 'code output failed' : 'code output'}>
      <div class="code-head">
        <span>{failed ? t('Error') : t('Output')}</span>
        <CopyButton text={text} label={t('Copy output')} />
      </div>
      <pre tabIndex={0}>{safeText(withoutColours(text.slice(0, shown))).trimEnd()}</pre>
      <ShowMore left={text.length - shown} unit="character" onClick={() => setShown(shown * 4)} />
    </div>
  )
}
