import type { Worktree } from '../../client/index.ts'
import { count } from '../../display/format.ts'
import { titleOf } from '../../display/session.ts'
import { redirect } from '../location.ts'
import { useLoad } from '../ui/async.ts'
import { Confirm } from '../ui/sheet.tsx'
import type { SessionProps } from './menu.tsx'

function fateOf(worktree?: Worktree) {
  if (!worktree) return 'Its worktree is kept if it has uncommitted or unmerged work.'
  const { uncommitted, unmerged, path, branch } = worktree
  const work = [uncommitted && 'uncommitted changes', unmerged && count(unmerged, 'unmerged commit')].filter(Boolean)
  return work.length
    ? `Its worktree has ${work.join(' and ')}, so it stays at ${path}, on ${branch}.`
    : `Its worktree and the branch ${branch} hold nothing new, so they go too.`
}

export default function Delete({ server, session, onClose }: SessionProps) {
  const { id, branch } = session
  const worktree = useLoad(() => (branch ? server.client.worktree(id) : undefined), [])
  const remove = () => server.deleteSession(id).then(() => redirect(server.link('/')))
  return (
    <Confirm title="Delete this session?" verb="Delete" action={remove} onClose={onClose}>
      “{titleOf(session)}” stops, and its history goes from every device.{' '}
      {branch ? fateOf(worktree.value) : 'The files in its folder stay as they are.'}
    </Confirm>
  )
}
