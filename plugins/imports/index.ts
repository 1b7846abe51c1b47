import fp from 'fastify-plugin'
import { Refusal } from '../../lib/refusal.ts'
import type { SessionView } from '../session-lifecycle/index.ts'
import { bookmarksIn } from './catch-up.ts'
import { keepCopies } from './copies.ts'
import { followSessions } from './follower.ts'
import { originsIn } from './listing.ts'
import { addRoutes } from './routes.ts'
import { Sources, type SourceOptions } from './sources.ts'

const startsWork = ({ type }: { type: string }) => type === 'send' || type === 'resume_queue'
/** An import has the agent's id from the start, and a fork only once it is whole. */
const isUnfinishedFork = ({ session, forkOf }: SessionView) =>
  session.importing !== undefined && (session.agentSessionId ?? forkOf) === undefined

export default fp<SourceOptions>(
  async (app, options) => {
    const { lifecycle, storage } = app
    const sources = new Sources(options)
    const copies = keepCopies(app, sources)
    const follower = followSessions(app, sources, copies)

    app.addHook('onReady', async () => {
      copies.start()
      // Nobody was told of a fork that the last server did not finish.
      for (const id of await storage.sessions.active(app.machine)) {
        const view = await lifecycle.view(id).catch(() => undefined)
        if (view && isUnfinishedFork(view)) lifecycle.delete(id).catch((error: unknown) => app.log.error(error))
      }
    })
    app.addHook('onClose', async () => {
      for (const { session } of lifecycle.inUse()) void copies.save(session.id)
      await copies.close()
    })
    // The follower's next poll could come too late for a backup.
    lifecycle.on('changed', ({ session, previous }) => {
      if (previous?.running && !session.running && sources.catchesUp(session.agent)) void copies.save(session.id)
    })

    lifecycle.extend({
      loaded: (live) => (sources.mayHaveMore(live.session) ? follower.follow(live) : undefined),
      async preparing(live, command) {
        if (!(startsWork(command) || command.type === 'rewind') || !sources.mayHaveMore(live.session)) return
        await copies.prepare(live.session.id)
        await follower.sync(live)
      },
      async starting(session) {
        if (sources.mayHaveMore(session)) await copies.prepare(session.id)
      },
      async commanded({ session, view }, command) {
        if (startsWork(command) && isUnfinishedFork(view))
          throw new Refusal(409, 'importing', 'This fork is still being made.', { retry: true })
        if (!startsWork(command) || !session.openInTerminal) return
        const message = 'This session is open in a terminal. Close it there, take it over, or fork it.'
        throw new Refusal(409, 'open_in_terminal', message)
      },
      async rewound(...rewind) {
        const { followRewind } = await import('./going-back.ts')
        await followRewind({ app, sources, copies }, ...rewind)
      },
      async deleted({ id }) {
        await Promise.all([bookmarksIn(storage).delete(id), originsIn(storage).delete(id), copies.deleted(id)])
      },
    })

    addRoutes(app, sources, follower, copies)
  },
  { name: 'imports', dependencies: ['access', 'session-lifecycle'] },
)
