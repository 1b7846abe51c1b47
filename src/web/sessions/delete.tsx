import { redirect } from '../location.ts'
import { Confirm } from '../ui/sheet.tsx'
import type { SessionProps } from './menu.tsx'
import { titleOf } from './session-row.tsx'

export default function Delete({ server, session, onClose }: SessionProps) {
  async function remove() {
    await server.client.deleteSession(session.id)
    server.draft(session.id).clear()
    redirect(server.link('/'))
  }
  return (
    <Confirm title="Delete this session?" verb="Delete" action={remove} onClose={onClose}>
      “{titleOf(session)}” stops, and its history goes from every device. The files in its folder stay as they are.
    </Confirm>
  )
}
