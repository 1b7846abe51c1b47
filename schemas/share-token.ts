// What a client needs to know of shares at run time. Like limits.ts, it has no imports.

export const DEFAULT_SHARE_HOURS = 24
export const MAX_SHARE_HOURS = 30 * 24

/** A share's token names its session, since a viewer may use no route that would tell it. */
export const shareToken = (sessionId: string, secret: string) => `hfs_${sessionId}_${secret}`

export const sharedSessionId = (token: string) => /^hfs_([^_]+)_/.exec(token)?.[1]
