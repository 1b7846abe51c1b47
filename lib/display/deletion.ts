import type { PendingWipe } from '../../schemas/index.ts'

/** What to tell the user about a deleted session whose text is still on disk. A wipe that is under way is no news. */
export const wipeWarning = (pending?: PendingWipe) => (pending?.code === 'wiping' ? undefined : pending?.message)
