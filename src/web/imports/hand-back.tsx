import { nameOf } from '../servers.ts'
import type { SessionProps } from '../sessions/menu.tsx'
import { Code } from '../text/code.tsx'
import { useLoad } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Progress } from '../ui/states.tsx'

export default function HandBack({ server, session, onClose }: SessionProps) {
  const asked = useLoad(() => server.client.handBack(session.id), [])
  return (
    <Sheet title="Continue in a terminal" onClose={onClose}>
      <Progress of={asked} />
      {asked.value && (
        <>
          <Code code={asked.value.command} title={`On ${nameOf(server)}`} wrap />
          <p class="muted">
            To come back, quit it in the terminal and send a message here.
            {!server.agent(session.agent)?.catchesUp && ' Turns that you make there will not show here.'}
          </p>
        </>
      )}
    </Sheet>
  )
}
