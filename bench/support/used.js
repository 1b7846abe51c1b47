// What use leaves beside the logs: costs, and turns with checkpoints.
import { slotOf } from '#plugins/costs/ledger.js'
import { until } from '../../test/support/wait.js'

const DAY_MS = 86_400_000

/** Each session has cost something for two hours of one of the last 30 days, in one of 20 repositories. */
export const storeCosts = (storage, sessions) =>
  Promise.all(
    sessions.map(({ id, agent }, n) => {
      const first = slotOf(Date.now() - (30 - (30 * n) / sessions.length) * DAY_MS) - 8
      const slots = Array.from({ length: 8 }, (_, slot) => [first + slot, 0.25])
      return storage.keyValues('costs').set(id, { agent, repository: `/project/${n % 20}`, slots })
    }),
  )

/** Has the puppet of `server.working()` do `work` in a turn, which gets a checkpoint. Resolves with the turn's end. */
export async function editInTurn({ client, agent }, work) {
  const ends = () => client.events.filter(({ type }) => type === 'turn_end')
  const before = ends().length
  if (before > 0) {
    await client.send('Next')
    await agent.take()
  }
  work()
  await agent.end()
  return until(() => ends()[before], 'the turn to end')
}
