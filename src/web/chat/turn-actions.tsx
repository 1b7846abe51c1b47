import { GitBranch, Pencil, RotateCw, Undo2 } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { ConversationView, EventOf } from '../../client/index.ts'
import { useAction, useLoad } from '../ui/async.ts'
import { Choices } from '../ui/choices.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Progress } from '../ui/states.tsx'
import type { ChatContext, TurnPoint } from './context.ts'
import { RewindSheet } from './rewind-sheet.tsx'

interface TurnActionsProps {
  chat: ChatContext
  view: ConversationView
  point: TurnPoint
  onClose: () => void
}

const actions = () =>
  [
    { id: 'undo', icon: Undo2, label: t('Undo'), hint: t('Go back to before this turn') },
    { id: 'edit', icon: Pencil, label: t('Edit and resend'), hint: t('Go back, and send other words'), resends: true },
    { id: 'retry', icon: RotateCw, label: t('Retry'), hint: t('Go back, and send the same again'), resends: true },
    {
      id: 'branch',
      icon: GitBranch,
      label: t('Branch from here'),
      hint: t('Go on in a new session, and keep this one'),
    },
  ] as const

const folders = () => [
  { id: 'same', label: t('The same folder'), description: t('Both sessions share the files as they are now') },
  { id: 'worktree', label: t('A new worktree'), description: t('Its own branch, with that moment’s files') },
]

/** A branch from a message starts just before it, with the message as its draft. One from a turn's end keeps the turn. */
function Branch({ chat, point, message, onClose }: TurnActionsProps & { message?: EventOf<'user_message'> }) {
  const { server, conversation, cwd } = chat
  const { client } = server
  const folder = useLoad(() => client.folder({ path: cwd }), [])
  const [where, setWhere] = useState('same')
  const { busy, error, run } = useAction()
  const unsent = point.type === 'user_message' ? message : undefined

  async function branch() {
    const files = await server.asUploads(conversation.id, unsent?.attachments)
    const at = point.type === 'turn_end' ? point.pos + 1 : (message ?? point).pos
    const { id } = await client.forkSession(conversation.id, { at, worktree: where === 'worktree' })
    server.draft(id).append(unsent?.text ?? '')
    server.draft(id).attach(files)
    onClose()
    location.assign(server.link(`/s/${id}`))
  }
  return (
    <Sheet title={t('Branch from here')} onClose={onClose}>
      <p class="muted">
        {point.type === 'turn_end'
          ? t('The new session has the conversation up to the end of this turn.')
          : t('The new session has the conversation up to this message, which waits in its message box.')}
      </p>
      {folder.value?.git ? (
        <Choices legend={t('It works in')} choices={folders()} chosen={[where]} onPick={setWhere} />
      ) : (
        folder.value && <p class="muted">{t('Both sessions share the files as they are now.')}</p>
      )}
      <Progress of={folder} />
      <Failure message={error} />
      <button class="button primary" disabled={busy || folder.loading} onClick={() => run(branch)}>
        {busy ? t('Branching…') : t('Branch')}
      </button>
    </Sheet>
  )
}

/** Undo, Edit, Retry and Branch for the turn that holds `point`. For a rewind, it goes straight to taking that back. */
export default function TurnActions(props: TurnActionsProps) {
  const { chat, point, onClose } = props
  const [action, setAction] = useState<ReturnType<typeof actions>[number]['id']>()
  const prompt = useLoad(() => (point.type === 'rewound' ? undefined : chat.conversation.promptOf(point.pos)), [])
  const message = prompt.value
  if (point.type === 'rewound') return <RewindSheet {...props} action="bring_back" />
  if (action === 'branch') return <Branch {...props} message={message} />
  if (action) return <RewindSheet {...props} action={action} message={message} />

  const steered = point.type === 'user_message' && point.steer
  return (
    <Sheet title={t('This turn')} onClose={onClose}>
      {message?.text && <p class="turn-quote">{message.text.slice(0, 500)}</p>}
      {steered && <p class="muted">{t('Your message joined this turn, so going back undoes all of the turn.')}</p>}
      <Failure message={prompt.error} retry={prompt.reload} />
      <div class="group">
        {actions().map(({ id, icon: Icon, label, hint, ...rest }) => (
          <button
            key={id}
            class="row"
            disabled={prompt.loading || ('resends' in rest && !message)}
            onClick={() => setAction(id)}
          >
            <Icon />
            <span class="row-text">
              {label} <small>{hint}</small>
            </span>
          </button>
        ))}
      </div>
    </Sheet>
  )
}
