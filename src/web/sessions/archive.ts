import { count } from '../../../lib/display/format.ts'
import { titleOf } from '../../../lib/display/session.ts'
import type { Session } from '../../client/index.ts'
import { SLOW_MS } from '../ui/async.ts'
import type { Server } from '../server.ts'
import { toast } from '../ui/toasts.tsx'

type ArchiveTargets = { server: Server; session: Session }[]

const send = (chosen: ArchiveTargets, archived: boolean) =>
  chosen.map(({ server, session }) => server.client.command(session.id, { type: 'configure', archived }))

/** Says that it is done only once the server has said so. A refusal shows as any other does. */
export async function setArchived(chosen: ArchiveTargets, archived: boolean) {
  const one = chosen.length === 1
  const subject = one ? `“${titleOf(chosen[0]!.session)}”` : count(chosen.length, 'session')
  const state = archived ? 'archived' : 'unarchived'
  const outcome = await Promise.race([
    Promise.all(send(chosen, archived)).then(
      () => `${one ? 'is ' : ''}${state}`,
      () => undefined,
    ),
    new Promise<string>((resolve) => setTimeout(resolve, SLOW_MS, `will be ${state} when the server answers`)),
  ])
  if (outcome) toast({ text: `${subject} ${outcome}.`, action: { label: 'Undo', run: () => send(chosen, !archived) } })
}
