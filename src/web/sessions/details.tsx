import { count } from '../../../lib/display/format.ts'
import { contextShare, cost } from '../../../lib/display/session.ts'
import type { Session } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { nameOf } from '../servers.ts'

export function Details({ server, session }: { server: Server; session: Session }) {
  const { usage = {} } = session
  const tokens = usage.contextTokens === undefined ? undefined : count(usage.contextTokens, 'token')
  const facts = {
    Folder: session.cwd,
    Branch: session.branch,
    Agent: `${server.agent(session.agent)?.label ?? session.agent} on ${nameOf(server)}`,
    Context: [contextShare(usage), tokens].filter(Boolean).join(' · '),
    'Estimated cost': cost(usage),
  }
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </>
          ),
      )}
    </dl>
  )
}
