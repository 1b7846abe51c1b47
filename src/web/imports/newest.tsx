import type { ImportRequest } from '../../../schemas/imports.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Server } from '../server.ts'
import { Markdown } from '../text/markdown.tsx'
import { useLoad } from '../ui/async.ts'

/** The end of a conversation, to read while its history is imported. If it fails to load, the import says why. */
export default function Newest({ server, request, title }: { server: Server; request: ImportRequest; title: string }) {
  const messages = useLoad(() => server.client.newestMessages(request), []).value?.messages
  if (!messages?.length) return null
  return (
    <section class="newest" aria-label={title} tabIndex={0}>
      <div>
        {messages.map(({ type, text }, index) => (
          <div key={index} class="entry">
            {type === 'user_message' ? (
              <div class="message">
                <span class="unseen">{t('You:')} </span>
                <div class="bubble">
                  <p dir="auto">{text}</p>
                </div>
              </div>
            ) : (
              <Markdown text={text} />
            )}
          </div>
        ))}
      </div>
    </section>
  )
}
