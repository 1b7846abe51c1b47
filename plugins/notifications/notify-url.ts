import { unescape } from 'node:querystring'
import type { Notification } from '../../schemas/notifications.ts'
import type { Address } from '../access/index.ts'
import { cut, toJson } from '../../lib/text.ts'
import { post } from './post.ts'
import { plainBody } from './wording.ts'

export type Poster = (notification: Notification) => Promise<number>

/** Discord shows `content`, up to 2,000 characters, and would read Markdown and `@everyone` in it. */
const forDiscord = (line: string, link?: string) => ({
  content: cut(line, 800).replace(/[\\*_~`|[\]#]/g, '\\$&') + (link ? `\n<${link}>` : ''),
  allowed_mentions: { parse: [] },
})

/** Posts to an ntfy topic or a webhook. The URL may be a secret, so no message repeats it. */
export function posterTo(text: string, withText: boolean, address: Address): Poster {
  const bare = text.replace(/^ntfy\+/, '')
  const target = URL.parse(bare)
  if (!target || !/^https?:$/.test(target.protocol)) {
    throw new Error('--notify-url must be an http or https URL, such as https://ntfy.sh/your-topic.')
  }
  const isNtfy = bare !== text || target.hostname.split('.')[0] === 'ntfy'
  const login = (target.username || target.password) && unescape(`${target.username}:${target.password}`)
  const headers: Record<string, string> = login
    ? { authorization: `Basic ${Buffer.from(login).toString('base64')}` }
    : {}
  target.username = target.password = ''

  return (whole) => {
    const notification = withText ? whole : { ...whole, body: plainBody(whole.kind), sessionTitle: undefined }
    const { title, body, sessionId } = notification
    const base = address.describe().phoneUrl
    const link = base && sessionId && `${base}/#/s/${sessionId}`
    if (!isNtfy) {
      // Chat services show `text`, and read angle brackets in it as links and mentions.
      const line = `${title}\n${body}`.replaceAll('<', '‹').replaceAll('>', '›')
      return post(
        target,
        { ...headers, 'content-type': 'application/json' },
        toJson({ ...notification, link, text: line, ...forDiscord(line, link) }),
      )
    }
    // In the query, since a header cannot carry every character.
    const url = new URL(target)
    url.searchParams.set('title', title)
    if (link) url.searchParams.set('click', link)
    return post(url, headers, body)
  }
}
