// How near a usage limit is, in words.
import type { UsageLimit } from '../../schemas/index.ts'
import { t } from '../i18n/index.ts'
import { number } from './format.ts'
import { momentOf } from './queue.ts'

function nameOf(window = '') {
  if (window === 'five_hour') return t('5-hour limit')
  return window.startsWith('seven_day') ? t('Weekly limit') : t('Usage limit')
}

function levelOf({ status, used, overage }: UsageLimit) {
  if (overage) return t('extra usage is being charged')
  if (status === 'reached') return t('limit::reached')
  if (used !== undefined) return t('{share} used', { share: number(used, { style: 'percent' }) })
  return status === 'near' ? t('limit::nearly reached') : undefined
}

function resetOf(resetsAt: number) {
  const { date, time } = momentOf(resetsAt)
  return date ? t('resets at {time} on {date}', { date, time }) : t('resets at {time}', { time })
}

/** Nothing once the limit has reset, since the agent's last report then says nothing. */
export function limitLine(limit: UsageLimit | undefined, now: number) {
  const level = limit && levelOf(limit)
  if (!level || (limit.resetsAt ?? Infinity) <= now) return undefined
  return [nameOf(limit.window), level, limit.resetsAt && resetOf(limit.resetsAt)].filter(Boolean).join(' · ')
}
