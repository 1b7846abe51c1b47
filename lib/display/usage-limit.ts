import type { NoticeValues } from '../../schemas/notices.ts'

/** The server words this notice in UTC. The app words it again, in the reader's time zone. */
export const usageLimitText = (
  { status, resetsAt, overage }: NoticeValues<'usage_limit'>,
  formatTime: (time: number) => string,
) =>
  [
    `A usage limit is ${status === 'near' ? 'near' : 'reached'}.`,
    overage && 'Extra usage is being charged.',
    resetsAt && `${status === 'waiting' ? 'Waiting until' : 'It resets at'} ${formatTime(resetsAt)}.`,
  ]
    .filter(Boolean)
    .join(' ')
