// Ways to read a run's evidence.
export const ofType = (list, ...types) => list.filter(({ type }) => types.includes(type))
export const times = (list, wanted) => list.filter((item) => item === wanted).length
export const idsOf = (log, type) => ofType(log, type).map(({ id }) => id)
export const nameOf = ({ type, id }) => `${type} ${id}`
export const acksOf = ({ replies }) => ofType(replies, 'ack')
export const acked = (commands, type) =>
  commands.filter((sent) => sent.command.type === type && acksOf(sent).length > 0)
export const endAfter = (log, pos) => log.find((event) => event.pos > pos && event.type === 'turn_end')

/** The notices which say that some of an agent's output may be missing. */
export const LOSS_CODES = ['keeper_died', 'agent_lost']

/** Each turn's `start` and `end`, the `message` that began it, and the `events` between. */
export const turnsOf = (log) =>
  ofType(log, 'turn_start').map((start) => {
    const end = endAfter(log, start.pos)
    const before = log[start.pos - 2]
    return {
      start,
      end,
      message: before?.type === 'user_message' ? before : undefined,
      events: log.slice(start.pos, end?.pos),
    }
  })
