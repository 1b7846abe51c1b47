import { useState } from 'preact/hooks'
import { nameOf } from '../servers.ts'
import type { SessionProps } from '../sessions/menu.tsx'
import { Code } from '../text/code.tsx'
import { useLoad } from '../ui/async.ts'
import { count } from '../ui/format.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Progress } from '../ui/states.tsx'

export default function HandBack({ server, session, onClose }: SessionProps) {
  const [endBackground, setEndBackground] = useState<true>()
  const tasks = endBackground ? undefined : session.background
  const asked = useLoad(
    () => (tasks ? undefined : server.client.handBack(session.id, { endBackground })),
    [endBackground, !tasks],
  )
  return (
    <Sheet title="Continue in a terminal" onClose={onClose}>
      {tasks && (
        <>
          <p class="muted">The agent has {count(tasks, 'background task')} running, which a terminal cannot take on.</p>
          <button class="button danger" onClick={() => setEndBackground(true)}>
            End and continue
          </button>
        </>
      )}
      <Progress of={asked} />
      {asked.value && (
        <>
          <Code code={asked.value.command} title={`On ${nameOf(server)}`} wrap />
          <p class="muted">Holdfast has let go of its agent. Close the terminal's before you write here again.</p>
        </>
      )}
    </Sheet>
  )
}
