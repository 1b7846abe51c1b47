// What a member does to the other members' sessions and machines, and lets them do to its own.
import type { FastifyInstance } from 'fastify'
import { waitAtMost } from '../../../lib/node/wait.ts'
import type { Copier } from '../copying/copier.ts'
import type { Fleet } from '../fleet.ts'
import type { Others } from '../reading/others.ts'
import { CommandSender } from './command-sender.ts'
import { CommandTaker } from './command-taker.ts'
import { sweep } from './housekeeping.ts'
import { addNotifying } from './notifying.ts'
import { addPairing } from './pairing.ts'
import type { WritingDeps } from './deps.ts'
import { Relay } from './relay.ts'
import { createRoster } from './roster.ts'
import { addRouting } from './routing.ts'
import { addViewers } from './viewers.ts'
import { WaitingCommands } from './waiting.ts'

const COPY_MS = 10_000
const LEAVE_MS = 1000
const TIDY_EVERY_MS = 15_000

export async function addWriting(
  app: FastifyInstance,
  fleet: Fleet,
  { copier, others }: { copier: Copier; others: Others },
) {
  const relay = new Relay(app, fleet)
  const deps: WritingDeps = {
    fleet,
    others,
    relay,
    copied: (session) => waitAtMost(COPY_MS, copier.copied(session)),
  }

  const waiting = new WaitingCommands(deps)
  const sender = new CommandSender(deps, waiting)
  const taker = new CommandTaker(app, deps)
  app.decorate('relayCommand', (session, command, by) =>
    app.directory.isOwn(session) ? undefined : sender.send(session, command, by),
  )
  addRouting(app, deps)
  addViewers(app, deps)
  await addNotifying(app, deps)
  app.decorate('roster', await createRoster(app, deps, waiting, addPairing(app, deps)))

  const tidy = () => void Promise.all([sweep(fleet), taker.takeUploads()]).catch(fleet.report)
  fleet.on('joined', tidy)
  const tidying = setInterval(tidy, TIDY_EVERY_MS).unref()
  app.addHook('preClose', async () => {
    clearInterval(tidying)
    await waitAtMost(LEAVE_MS, relay.close())
  })
}
