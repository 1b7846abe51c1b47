import { dateTime } from '../../../lib/display/format.ts'
import { usageLimitText } from '../../../lib/display/usage-limit.ts'
import { serverWords } from '../../../lib/i18n/server-words.ts'
import type { NoticeValues } from '../../../schemas/notices.ts'

interface Notice {
  code?: string
  values?: object
  text: string
}

/** A notice in the reader's language and time zone. One with an unknown code keeps the server's English. */
export const noticeText = (notice: Notice) =>
  notice.code === 'usage_limit' && notice.values
    ? usageLimitText(notice.values as NoticeValues<'usage_limit'>, dateTime)
    : (serverWords.notice?.(notice) ?? notice.text)
