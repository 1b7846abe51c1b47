import { limitLine } from '../../../lib/display/limit.ts'
import type { UsageLimit } from '../../client/index.ts'
import { useNow } from '../ui/async.ts'

export default function LimitMeter({ limit }: { limit: UsageLimit }) {
  const line = limitLine(limit, useNow(10_000))
  const used = limit.status === 'reached' ? 1 : limit.used
  if (!line) return null
  return (
    <p class={`limit ${limit.status}`}>
      {used !== undefined && <span class="limit-bar" style={{ '--used': `${100 * used}%` }} />}
      {line}
    </p>
  )
}
