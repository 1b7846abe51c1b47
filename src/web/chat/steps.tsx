import { ChevronRight, ListTree } from 'lucide-preact'
import { useEffect, useRef } from 'preact/hooks'
import { duration, number } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Gap } from '../../client/index.ts'
import { useAction } from '../ui/async.ts'
import { Failure, Loading } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'
import type { ChatContext } from './context.ts'
import type { StepsRow } from './rows.ts'

const PAGE_BYTES = 32 * 1024

function roughly(ms: number) {
  const minutes = Math.round(ms / 60_000)
  return ms < 60_000 || minutes >= 60 ? duration(ms) : number(minutes, { style: 'unit', unit: 'minute' })
}

/** The one line that stands for a turn's work. What it opens are rows of the conversation, not its children. */
export function StepsLine({ row: { open, total }, onToggle }: { row: StepsRow; onToggle: () => void }) {
  const { steps, failed, ms = 0 } = total ?? {}
  return (
    <div class="fold turn-steps">
      <button type="button" class="fold-line" aria-expanded={open} onClick={onToggle}>
        <ListTree />
        <span class="clip">
          {steps ? t('{steps, plural, one {# step} other {# steps}}', { steps }) : t('Steps')}
          {ms >= 1000 && ` · ${roughly(ms)}`}
          {!!failed && <em> · {t('{failed, number} failed', { failed })}</em>}
        </span>
        <ChevronRight class="chevron" />
      </button>
    </div>
  )
}

/** Steps that are not on this device. A page of them is fetched as the reader comes near, from the reader's side. */
export function MissingSteps({ chat: { conversation }, gap }: { chat: ChatContext; gap: Gap }) {
  const { live, connection } = viewOf(conversation)
  const element = useRef<HTMLDivElement>(null)
  const { error, run } = useAction()
  const root = () => element.current!.closest('.transcript')!
  function load() {
    const above = element.current!.getBoundingClientRect().top < root().getBoundingClientRect().top
    run(() => conversation.loadGap(gap, above ? 'end' : 'start', PAGE_BYTES))
  }
  useEffect(() => {
    if (!live) return
    const observer = new IntersectionObserver(
      (changes) => changes.at(-1)!.isIntersecting && element.current && load(),
      {
        root: root(),
        rootMargin: '600px 0px',
      },
    )
    observer.observe(element.current!)
    return () => observer.disconnect()
  }, [live, gap.from, gap.to])
  return (
    <div ref={element} class="missing-steps">
      {connection === 'offline' ? (
        <p class="aside">{t('These steps load when the server is back')}</p>
      ) : error ? (
        <Failure message={error} retry={load} />
      ) : (
        <Loading label={t('Loading steps')} />
      )}
    </div>
  )
}
