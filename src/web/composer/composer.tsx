import { ArrowUp, Clock, CornerDownRight, ListEnd, Square } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Controls, SendOptions, Session } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { errorText } from '../language/errors.ts'
import { editing } from '../queue/queued-note.tsx'
import { IconButton } from '../ui/buttons.tsx'
import { lazy } from '../ui/lazy.tsx'
import { Failure } from '../ui/states.tsx'
import { toastError } from '../ui/toasts.tsx'
import { AgentSettings } from './agent-settings.tsx'
import { hasKeyboard } from './keys.ts'
import { lastMessage } from './last-message.ts'
import { MessageBox } from './message-box.tsx'

const SendLater = lazy(() => import('../queue/send-later.tsx'))
const EditQueued = lazy(() => import('../queue/edit-queued.tsx'))
const LimitMeter = lazy(() => import('../queue/limit-meter.tsx'))

interface ComposerProps {
  chat: ChatContext
  session?: Session
  controls?: Controls
  running: boolean
  stopping: boolean
}

export function Composer({ chat, session, controls, running, stopping }: ComposerProps) {
  const { server, conversation } = chat
  const [choosingTime, setChoosingTime] = useState(false)
  const draft = server.draft(conversation.id)
  const canSteer = running && controls?.steer
  const limit = session?.usage?.limit
  const edited = editing.value?.conversation === conversation && editing.value.message

  function send(options?: SendOptions) {
    // A refused message stays in the outbox, where it shows why.
    conversation.send(draft.text.value.trim(), { ...options, files: draft.files.value }).catch(() => {})
    draft.clear()
    setChoosingTime(false)
  }

  // Not over what was typed while a long message was fetched.
  const recall = () => lastMessage(conversation).then((text) => (draft.text.value ||= text), toastError)

  const buttons = (ready: boolean) => (
    <>
      {ready && <IconButton icon={Clock} label={t('Send later')} onClick={() => setChoosingTime(true)} />}
      {canSteer && ready && (
        <button class="chip steer" title={t('Join this turn (Alt+Enter)')} onClick={() => send({ delivery: 'steer' })}>
          <CornerDownRight /> {t('Steer')}
        </button>
      )}
      {(running || !!session?.background) && (
        <IconButton
          class="stop"
          icon={Square}
          label={t('Stop')}
          disabled={stopping}
          onClick={() => void conversation.interrupt()}
        />
      )}
      {/* It is always there, so that a second tap on it never lands on Stop. */}
      <IconButton
        class="primary"
        icon={running ? ListEnd : ArrowUp}
        label={running ? t('Queue') : t('Send')}
        disabled={!ready}
        onClick={() => send()}
      />
    </>
  )
  return (
    <>
      <MessageBox
        draft={draft}
        label={t('Message')}
        placeholder={
          running ? (canSteer ? t('Queue a message, or steer') : t('Queue a message')) : t('Message the agent')
        }
        commands={controls?.commands}
        findFiles={(q) => server.client.files(conversation.id, { q })}
        // On a phone, the keyboard would cover what the user came to read.
        focus={hasKeyboard()}
        onSubmit={({ altKey }) => send({ delivery: altKey && canSteer ? 'steer' : undefined })}
        onWrite={() => conversation.warmUp()}
        onRecall={() => void recall()}
        above={
          <>
            {session?.problem?.code !== 'machine_away' && <Failure message={errorText(session?.problem)} />}
            {limit && <LimitMeter limit={limit} />}
          </>
        }
        settings={
          session && controls && <AgentSettings conversation={conversation} session={session} controls={controls} />
        }
        buttons={buttons}
      />
      {choosingTime && <SendLater limit={limit} onPick={(at) => send({ at })} onClose={() => setChoosingTime(false)} />}
      {edited && (
        <EditQueued key={edited.id} chat={chat} message={edited} onClose={() => (editing.value = undefined)} />
      )}
    </>
  )
}
