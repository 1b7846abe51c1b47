import { useEffect, useRef, useState } from 'preact/hooks'
import type { GitAction, GitState } from '../../../schemas/git.ts'
import { requestForAgent } from '../../../lib/display/shipping.ts'
import { nextStep } from '../../../lib/next-step.ts'
import { randomId, type HoldfastError, type Session } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { setArchived } from '../sessions/archive.ts'

const POLL_MS = { waiting: 4000, open: 20_000 }

export type Fields = Pick<GitAction, 'message' | 'files' | 'local' | 'ignoreChecks'>
export type Branch = ReturnType<typeof useBranch>

/** The session's branch, kept current while it is on screen, and what can be done with it. */
export function useBranch(server: Server, session: Session) {
  const { client } = server
  const { id } = session
  const [state, setState] = useState<GitState>()
  const [doing, setDoing] = useState<string>()
  const [error, setError] = useState<string>()
  const reads = useRef(0)
  const mounted = useRef(true)
  useEffect(() => () => void (mounted.current = false), [])

  async function reload() {
    const read = ++reads.current
    // A folder outside git has no state, and a lost connection has a banner of its own.
    const fresh = await client
      .git(id)
      .catch((failure: HoldfastError) => (failure.retry ? state && { ...state } : undefined))
    if (read === reads.current) setState(fresh)
    return fresh
  }

  // Another device's action moves `head`, and a check that ends changes the summary.
  useEffect(() => {
    if (session.running) {
      reads.current++
      setState(undefined)
    } else if (!doing) void reload()
  }, [session.running, session.head, session.branch, session.git?.step])

  useEffect(() => {
    const look = () => void (document.hidden || session.running || doing || reload())
    const waiting = state && (state.running || nextStep(state) === 'wait' || state.pullRequest?.checks.length === 0)
    const polled = state?.running || state?.pullRequest?.state === 'open' || state?.forge === 'unreachable'
    const timer = polled ? setTimeout(look, waiting ? POLL_MS.waiting : POLL_MS.open) : undefined
    document.addEventListener('visibilitychange', look)
    return () => {
      clearTimeout(timer)
      document.removeEventListener('visibilitychange', look)
    }
  }, [state, session.running, doing])

  async function attempt(what: string, work: () => Promise<unknown>) {
    setDoing(what)
    setError(undefined)
    const message = await work().then(() => undefined, errorText)
    const fresh = await reload()
    setDoing(undefined)
    // The server reports its own failures, and goes on with an action whose answer was lost.
    if (!fresh?.failure && !fresh?.running) setError(message)
  }

  function send(action: GitAction['action'], fields: Fields = {}, head = state?.head) {
    setDoing(action)
    return client.gitAction(id, { id: randomId(), action, head, ...fields })
  }

  function archive() {
    void setArchived([{ server, session }], true, { merged: true })
    if (mounted.current) redirect(server.link('/'))
  }

  return {
    state,
    error,
    doing: doing ?? state?.running,
    archive,
    run: (action: 'push' | 'update' | 'pull_request') => attempt(action, () => send(action)),
    commit: (fields: Fields, thenPush: boolean) =>
      attempt('commit', async () => {
        const { commit } = await send('commit', fields)
        if (thenPush) await send('push', {}, commit)
      }),
    merge: (fields?: Fields) =>
      attempt('merge', async () => {
        const { queued } = await send('merge', fields)
        // Work that is left over keeps the session in the list. So does a message for later, which archiving would pause.
        const { nextSendAt } = server.session(id) ?? session
        if (!queued && !nextSendAt && (!state?.uncommitted || state.leftOut)) archive()
      }),
    askAgent: () =>
      attempt('ask', async () => {
        const text = requestForAgent(await client.git(id, { logs: true }))
        if (text) await client.command(id, { type: 'send', text })
      }),
    stop: () => void client.command(id, { type: 'interrupt' }),
  }
}
