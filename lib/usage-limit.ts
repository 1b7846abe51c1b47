import type { UsageLimit } from '../schemas/controls.ts'

/** When work can go on, if a usage limit stops it now. */
export const blockedUntil = (limit: UsageLimit | undefined, now: number) =>
  limit?.status === 'reached' && !limit.overage && (limit.resetsAt ?? 0) > now ? limit.resetsAt : undefined
