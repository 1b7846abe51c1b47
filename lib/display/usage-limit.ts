import type { NoticeValues } from '../../schemas/notices.ts'
import { t } from '../i18n/index.ts'
import { sentences } from './format.ts'

/** The server words this notice in UTC. The app words it again, in the reader's time zone. */
export const usageLimitText = (
  { status, resetsAt, overage }: NoticeValues<'usage_limit'>,
  formatTime: (time: number) => string,
) =>
  sentences(
    status === 'near' ? t('A usage limit is near.') : t('A usage limit is reached.'),
    overage && t('Extra usage is being charged.'),
    resetsAt &&
      (status === 'waiting'
        ? t('Waiting until {time}.', { time: formatTime(resetsAt) })
        : t('It resets at {time}.', { time: formatTime(resetsAt) })),
  )
