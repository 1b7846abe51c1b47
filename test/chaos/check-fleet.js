// The checks that only a fleet needs, and how its replies are read for all the others.
import { isDeepStrictEqual } from 'node:util'

/**
 * The ack of a command that waited for its machine only says that it is kept. It stands for what came of it: it counts
 * from when the wait ended, as a refusal if the log has one, and not at all beside a reply from the machine itself.
 */
function settle(sent, log, deferred) {
  const { id } = sent.command
  const unsure = sent.replies.some(({ code }) => code === 'machine_away')
  const waited = deferred.find((each) => each.id === id)
  const refusal = log.find(({ code, values }) => code === 'command_refused' && values.commandId === id)
  // An answer that cannot wait is refused, but may be sent again.
  const replies = sent.replies.filter(({ code }) => code !== 'machine_away')
  if (!waited) return { ...sent, unsure, replies }
  if (refusal) return { ...sent, replies: [{ type: 'error', code: refusal.values.error, at: refusal.ts }] }

  const final = replies.filter(({ code, retry, eventPos }) => eventPos || (code && !retry))
  const kept = replies.filter((reply) => reply.type === 'ack').map((ack) => ({ ...ack, deferred: true }))
  const standing = final.length > 0 ? final : kept
  return { ...sent, replies: standing.map((reply) => ({ ...reply, at: Math.max(reply.at, waited.at) })) }
}

export function asSettled(evidence) {
  const { log, commands, deferred } = evidence
  return deferred ? { ...evidence, commands: commands.map((sent) => settle(sent, log, deferred)) } : evidence
}

function* copiesAgree({ log, wholes, session, copies }) {
  for (const { member, failure, ...copy } of copies) {
    if (failure) yield `it cannot be read through ${member}: ${failure}`
    else if (!isDeepStrictEqual(copy.log, log)) yield `${member} has another transcript`
    else if (!isDeepStrictEqual(copy.wholes, wholes)) yield `${member} has other blobs`
    else if (!isDeepStrictEqual(copy.session, session)) yield `${member} lists it otherwise`
  }
}

function* noCardWhileAway({ shownWhileAway }) {
  if (shownWhileAway.card) yield 'a card looked answerable while its machine was away'
}

function* noSpinnerWhileAway({ shownWhileAway }) {
  if (shownWhileAway.work) yield 'it looked busy while its machine was away'
}

export const FLEET_CHECKS = [
  [1, copiesAgree],
  [4, noCardWhileAway],
  [5, noSpinnerWhileAway],
]
