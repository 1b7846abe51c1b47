import type { Fleet } from '../fleet.ts'
import type { Others } from '../reading/others.ts'
import type { Relay } from './relay.ts'

/** What the parts of this folder share. */
export interface WritingDeps {
  fleet: Fleet
  others: Others
  relay: Relay
  /** Waits a while for one of this machine's sessions to be copied. It never rejects. */
  copied: (session: string) => Promise<void>
}
