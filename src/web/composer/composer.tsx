import { ArrowUp, CornerDownRight, ListEnd, Square } from 'lucide-preact'
import type { Controls, Session } from '../../client/index.ts'
import type { ChatContext } from '../chat/context.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Failure } from '../ui/states.tsx'
import { AgentSettings } from './agent-settings.tsx'
import { hasKeyboard } from './keys.ts'
import { MessageBox } from './message-box.tsx'

interface ComposerProps {
  chat: ChatContext
  session?: Session
  controls?: Controls
  running: boolean
  stopping: boolean
}

export function Composer({ chat: { server, conversation }, session, controls, running, stopping }: ComposerProps) {
  const draft = server.draft(conversation.id)
  const canSteer = running && controls?.steer

  function send(delivery?: 'steer') {
    // A refused message stays in the outbox, where it shows why.
    conversation.send(draft.text.value.trim(), { delivery, files: draft.files.value }).catch(() => {})
    draft.clear()
  }

  const buttons = (ready: boolean) => (
    <>
      {canSteer && ready && (
        <button class="chip steer" title="Join this turn (Alt+Enter)" onClick={() => send('steer')}>
          <CornerDownRight /> Steer
        </button>
      )}
      {(running || !!session?.background) && (
        <IconButton
          class="stop"
          icon={Square}
          label="Stop"
          disabled={stopping}
          onClick={() => void conversation.interrupt()}
        />
      )}
      {/* It is always there, so that a second tap on it never lands on Stop. */}
      <IconButton
        class="primary"
        icon={running ? ListEnd : ArrowUp}
        label={running ? 'Queue' : 'Send'}
        disabled={!ready}
        onClick={() => send()}
      />
    </>
  )
  return (
    <MessageBox
      draft={draft}
      label="Message"
      placeholder={running ? (canSteer ? 'Queue a message, or steer' : 'Queue a message') : 'Message the agent'}
      commands={controls?.commands}
      findFiles={(q) => server.client.files(conversation.id, { q })}
      // On a phone, the keyboard would cover what the user came to read.
      focus={hasKeyboard()}
      onSubmit={({ altKey }) => send(altKey && canSteer ? 'steer' : undefined)}
      above={<Failure message={session?.problem?.message} />}
      settings={
        session && controls && <AgentSettings conversation={conversation} session={session} controls={controls} />
      }
      buttons={buttons}
    />
  )
}
