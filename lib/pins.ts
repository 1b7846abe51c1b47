// Pins are the events that a client gets however old they are: the anchor, open approvals and queued messages.

export type OpenItems = Record<'approvals' | 'queue', { pos: number }[]>

/** Their positions, ascending. */
export const pinsOf = ({ approvals, queue }: OpenItems) =>
  [1, ...[...approvals, ...queue].map(({ pos }) => pos)].sort((a, b) => a - b)

/** The pins that go before an unbroken run from `oldest`, and whether any other event is left out. */
export function pinsBefore(open: OpenItems, oldest: number) {
  const pins = pinsOf(open).filter((pos) => pos < oldest)
  return { pins, truncated: pins.length < oldest - 1 }
}
