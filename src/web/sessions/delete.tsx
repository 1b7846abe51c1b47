import { titleOf } from '../../display/session.ts'
import { redirect } from '../location.ts'
import { WorktreeFates } from '../review/worktrees.tsx'
import { Confirm } from '../ui/sheet.tsx'
import type { SessionProps } from './menu.tsx'

export default function Delete({ server, session, onClose }: SessionProps) {
  const remove = () => server.deleteSession(session.id).then(() => redirect(server.link('/')))
  return (
    <Confirm title="Delete this session?" verb="Delete" action={remove} onClose={onClose}>
      {session.openInTerminal
        ? `“${titleOf(session)}” goes from Holdfast on every device. It is open in a terminal, where it goes on and keeps its history.`
        : `“${titleOf(session)}” stops, and its history goes from every device.`}
      {!session.branch && ' The files in its folder stay as they are.'}
      <WorktreeFates server={server} sessions={[session]} />
    </Confirm>
  )
}
