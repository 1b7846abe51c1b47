// What a client needs at run time. Like limits.ts, it has no imports.

/** Carries a browser's token, since a proxy's basic auth takes `Authorization`. */
export const TOKEN_HEADER = 'x-holdfast-token'
/** A browser cannot set headers on a socket. It offers this subprotocol, and its token as a second one. */
export const SUBPROTOCOL = 'holdfast'
export const TOKEN_SUBPROTOCOL_PREFIX = 'holdfast.token.'

/** 4400 to 4499 mean "do not reconnect". */
export const CLOSE_CODES = {
  goingAway: 1001,
  serverError: 1011,
  tooSlow: 1013,
  revoked: 4401,
  sessionDeleted: 4404,
  noShell: 4410,
  tooManyViewers: 4429,
} as const

/** Takes a host name as a URL has it: an IPv6 address is in brackets. */
export const isLoopback = (hostname: string) => /^(localhost|127(\.\d+){3}|\[::1])$/i.test(hostname)
