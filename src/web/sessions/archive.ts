import { sentences } from '../../../lib/display/format.ts'
import { titleOf } from '../../../lib/display/session.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Session } from '../../client/index.ts'
import { SLOW_MS } from '../ui/async.ts'
import type { Server } from '../server.ts'
import { toast } from '../ui/toasts.tsx'

type ArchiveTargets = { server: Server; session: Session }[]

const send = (chosen: ArchiveTargets, archived: boolean) =>
  chosen.map(({ server, session }) => server.client.command(session.id, { type: 'configure', archived }))

function doneText(count: number, title: string, archived: boolean) {
  if (count === 1) return archived ? t('“{title}” is archived.', { title }) : t('“{title}” is unarchived.', { title })
  return archived
    ? t('{count, plural, one {# session} other {# sessions}} archived.', { count })
    : t('{count, plural, one {# session} other {# sessions}} unarchived.', { count })
}

const mergedText = (_count: number, title: string) => t('“{title}” is merged and archived.', { title })

function waitingText(count: number, title: string, archived: boolean) {
  if (count === 1) {
    return archived
      ? t('“{title}” will be archived when the server answers.', { title })
      : t('“{title}” will be unarchived when the server answers.', { title })
  }
  return archived
    ? t('{count, plural, one {# session} other {# sessions}} will be archived when the server answers.', { count })
    : t('{count, plural, one {# session} other {# sessions}} will be unarchived when the server answers.', { count })
}

/** Says that it is done only once the server has said so. A refusal shows as any other does. */
export async function setArchived(chosen: ArchiveTargets, archived: boolean, { merged = false } = {}) {
  const wording = await Promise.race([
    Promise.all(send(chosen, archived)).then(
      () => (merged ? mergedText : doneText),
      () => undefined,
    ),
    new Promise<typeof waitingText>((resolve) => setTimeout(resolve, SLOW_MS, waitingText)),
  ])
  const text = wording?.(chosen.length, titleOf(chosen[0]!.session), archived)
  // "Undo" would promise to take back the merge too.
  const label = merged ? t('Unarchive') : t('Undo')
  const pauses = archived && wording !== waitingText && chosen.some(({ session }) => session.nextSendAt)
  if (text)
    toast({
      text: sentences(text, pauses && t('Messages for later are paused.')),
      action: { label, run: () => send(chosen, !archived) },
    })
}
