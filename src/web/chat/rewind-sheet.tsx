import { CircleAlert, File, GitCommitHorizontal, TriangleAlert, X, type LucideIcon } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { whyLeftOut } from '../../../lib/display/changes.ts'
import { sentences } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import { randomId, type ConversationView, type EventOf, type RewindPreview } from '../../client/index.ts'
import { attachmentRefs } from '../../client/outgoing.ts'
import { errorText } from '../language/errors.ts'
import { useLoad } from '../ui/async.ts'
import { IconButton, ShowMore } from '../ui/buttons.tsx'
import { Choices } from '../ui/choices.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Loading } from '../ui/states.tsx'
import type { ChatContext, TurnPoint } from './context.ts'

const words = () => ({
  undo: { title: t('Undo'), verb: t('Undo'), forced: t('Overwrite and undo') },
  edit: { title: t('Edit and resend'), verb: t('Resend'), forced: t('Overwrite and resend') },
  retry: { title: t('Retry'), verb: t('Retry'), forced: t('Overwrite and retry') },
  bring_back: { title: t('Take back this undo'), verb: t('Bring back'), forced: t('Overwrite and bring back') },
})

const fileActions = (): Partial<Record<string, string>> => ({
  restore: t('Restore'),
  recreate: t('Recreate'),
  delete: t('Delete'),
})
const FILES_SHOWN = 100

const Warning = ({ icon: Icon = TriangleAlert, children }: { icon?: LucideIcon; children: ComponentChildren }) => (
  <div class="callout warning">
    <Icon />
    <p>{children}</p>
  </div>
)

function FileList({ title, rows }: { title: string; rows: { path: string; note?: string; conflict?: boolean }[] }) {
  const [shown, setShown] = useState(FILES_SHOWN)
  if (rows.length === 0) return null
  return (
    <section class="field rewind-files" aria-label={title}>
      <span>{title}</span>
      <div class="group">
        {rows.slice(0, shown).map(({ path, note, conflict }) => (
          <p class="row" key={path}>
            <span class="row-text">{safeLine(path)}</span>
            {conflict && <span class="badge attention">{t('Conflict')}</span>}
            <small>{note}</small>
          </p>
        ))}
        <ShowMore left={rows.length - shown} unit="file" onClick={() => setShown(shown + FILES_SHOWN)} />
      </div>
    </section>
  )
}

/** Names each file that would change, conflicts first, and whatever would stay as it is. */
function Preview({ preview: { files, skipped, uncovered, headMoved } }: { preview: RewindPreview }) {
  const conflicts = files.filter(({ conflict }) => conflict)
  const rows = [...conflicts, ...files.filter(({ conflict }) => !conflict)]
  return (
    <>
      {conflicts.length > 0 && (
        <Warning>
          {t(
            '{count, plural, one {# file} other {# files}} may have edits that these turns did not make. Going on overwrites them. “Bring back” restores them.',
            { count: conflicts.length },
          )}
        </Warning>
      )}
      {!!uncovered && (
        <Warning>
          {t('The changes of {uncovered, plural, one {# turn} other {# turns}} with no checkpoint stay as they are.', {
            uncovered,
          })}
        </Warning>
      )}
      {headMoved && (
        <Warning icon={GitCommitHorizontal}>
          {t('Commits were made or checked out since then. They stay, so what is undone shows as uncommitted changes.')}
        </Warning>
      )}
      <FileList
        title={t('{count, plural, one {# file} other {# files}} will change', { count: files.length })}
        rows={rows.map((file) => ({ ...file, note: fileActions()[file.action] }))}
      />
      {files.length === 0 && <p class="muted">{t('No file will change.')}</p>}
      <FileList
        title={t('Skipped: no checkpoint holds these')}
        rows={skipped.map(({ path, reason }) => ({ path, note: whyLeftOut(reason) }))}
      />
    </>
  )
}

interface RewindSheetProps {
  chat: ChatContext
  view: ConversationView
  point: TurnPoint
  action: keyof ReturnType<typeof words>
  /** The message that began the turn. */
  message?: EventOf<'user_message'>
  onClose: () => void
}

/** Shows what going back would do, and does it only against what was shown. */
export function RewindSheet({
  chat: { server, conversation },
  view,
  point,
  action,
  message,
  onClose,
}: RewindSheetProps) {
  const resends = action === 'edit' || action === 'retry'
  const [text, setText] = useState(message?.text ?? '')
  const [attachments, setAttachments] = useState(message?.attachments ?? [])
  const [chosen, choose] = useState(point.type === 'rewound' ? point : { files: true, conversation: true })
  const [sent, setSent] = useState<{ busy?: boolean; error?: string }>({})
  const { pos: to } = message ?? point

  const idle = view.live && !view.running
  const latest = view.events.findLast(({ type }) => type === 'turn_end' || type === 'rewound')?.pos
  const asked = useLoad(
    () => (idle && !sent.busy ? conversation.previewRewind(to) : undefined),
    [idle, latest, sent.busy],
  )
  const preview = idle && !asked.loading && !asked.error ? asked.value : undefined
  const noCheckpoints = preview?.files.length === 0 ? preview.problem : undefined
  const files = chosen.files && !noCheckpoints
  const conflicts = files && !!preview?.files.some(({ conflict }) => conflict)
  // The conversation alone can go back even if the files cannot be checked.
  const checked = preview || (idle && asked.error && !files)
  const ready =
    checked && !sent.busy && (files || chosen.conversation) && (!resends || text.trim() || attachments.length > 0)
  const turns = view.items.filter(({ kind, pos }) => kind === 'turn_end' && pos >= to).length

  // Without a link, it waits in the outbox, and the conversation says so.
  useEffect(() => {
    if (sent.busy && view.connection === 'offline') onClose()
  }, [sent.busy, view.connection])

  function submit(event: Event) {
    event.preventDefault()
    if (!ready) return
    const options = { files, force: conflicts || (files && !!preview?.uncovered), seen: preview?.seen }
    if (resends && message) {
      // From here on it is a message in the outbox, which shows a refusal with the user's words.
      const kept = attachmentRefs(attachments)
      conversation.resend(message, { ...options, text: text.trim(), attachments: kept }).catch(() => {})
      return onClose()
    }
    const id = randomId()
    setSent({ busy: true })
    conversation.rewind(to, { ...options, id, conversation: chosen.conversation }).then(onClose, (error: Error) => {
      setSent({ error: errorText(error) })
      void server.client.discard(id)
    })
  }

  const parts = [
    { id: 'files', label: t('Files'), description: t('Put them back as they were then') },
    {
      id: 'conversation',
      label: t('Conversation'),
      description:
        action === 'bring_back'
          ? turns > 0
            ? t(
                'The agent remembers what it did then, and forgets the {turns, plural, one {# turn} other {# turns}} since',
                { turns },
              )
            : t('The agent remembers what it did then')
          : view.hasNewer
            ? t('The agent forgets this turn and all since')
            : t('The agent forgets {turns, plural, one {this turn} other {these # turns}}', { turns: turns || 1 }),
    },
  ].filter(({ id }) => (id === 'files' ? !noCheckpoints : !resends))
  const picked = [files && 'files', chosen.conversation && 'conversation'].filter((id) => id !== false)
  const toggle = (id: string) => choose({ ...chosen, [id]: !picked.includes(id) })
  const { title, verb, forced } = words()[action]
  return (
    <Sheet title={title} onClose={onClose}>
      <form class="stack rewind-form" onSubmit={submit}>
        {action === 'edit' ? (
          <>
            <textarea
              class="input"
              aria-label={t('Your words')}
              autofocus
              value={text}
              onInput={({ currentTarget }) => setText(currentTarget.value)}
            />
            {attachments.length > 0 && (
              <div class="attachments">
                {attachments.map((file) => (
                  <span class="file">
                    <File />
                    <span class="clip">{file.name ?? t('File')}</span>
                    <IconButton
                      class="small"
                      icon={X}
                      label={file.name ? t('Remove {name}', { name: file.name }) : t('Remove file')}
                      onClick={() => setAttachments(attachments.filter((each) => each !== file))}
                    />
                  </span>
                ))}
              </div>
            )}
          </>
        ) : (
          text && <p class="turn-quote">{text.slice(0, 500)}</p>
        )}
        {resends && (turns > 1 || view.hasNewer) && (
          <p class="muted">{t('The turns after this one are undone too.')}</p>
        )}
        {parts.length > 0 && (
          <Choices multiple legend={t('What goes back')} choices={parts} chosen={picked} onPick={toggle} />
        )}
        {!view.live ? (
          <Warning icon={CircleAlert}>{t('Going back needs the server, which is out of reach.')}</Warning>
        ) : view.running ? (
          <div class="callout warning">
            <CircleAlert />
            <p>{t('The agent is working. Stop it to go back.')}</p>
            <button type="button" class="link" disabled={view.stopping} onClick={() => void conversation.interrupt()}>
              {t('Stop')}
            </button>
          </div>
        ) : asked.error ? (
          <Failure message={asked.error} retry={asked.reload} />
        ) : !preview ? (
          <Loading label={t('Checking the files')} />
        ) : noCheckpoints ? (
          <Warning>{sentences(t('Files stay as they are.'), errorText(noCheckpoints))}</Warning>
        ) : (
          files && <Preview preview={preview} />
        )}
        <Failure message={sent.error} />
        <div class="actions">
          <button type="button" class="button" onClick={onClose}>
            {t('Cancel')}
          </button>
          <button class={conflicts ? 'button danger' : 'button primary'} disabled={!ready}>
            {conflicts ? forced : verb}
          </button>
        </div>
      </form>
    </Sheet>
  )
}
