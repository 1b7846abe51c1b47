import type { GitProblem } from '../schemas/git.ts'

/** An error that a client is told about as it is: a stable code, and a message that says what to do. */
export class Refusal extends Error {
  readonly statusCode: number
  readonly code: string
  /** The same request may work later. */
  readonly retry: true | undefined
  /** What a failed git action has beside its message. */
  problem?: GitProblem

  constructor(statusCode: number, code: string, message: string, options: { retry?: true; cause?: unknown } = {}) {
    super(message, options)
    this.statusCode = statusCode
    this.code = code
    this.retry = options.retry
  }
}

export const sessionNotFound = () =>
  new Refusal(404, 'session_not_found', 'There is no session with this id. It may have been deleted.')

export const isSessionGone = (error: unknown) => error instanceof Refusal && error.code === 'session_not_found'

/** For `catch`: a session that has been deleted meanwhile gives nothing, and any other error is thrown on. */
export function unlessDeleted(error: unknown): undefined {
  if (!isSessionGone(error)) throw error
}

/** The fleet's database cannot give what was asked for, just now. */
export const isFleetProblem = (error: unknown) => error instanceof Refusal && error.code.startsWith('fleet_')

export const otherMachine = ({ machine }: { machine: string }) =>
  new Refusal(409, 'other_machine', `This session belongs to ${machine}. Here, it can only be read.`)

/** A server's trouble can name its machines, files and database, so the viewer of a shared link is not told the cause. */
export const withoutCause = (refusal: Refusal) =>
  refusal.statusCode < 500
    ? refusal
    : new Refusal(503, 'unavailable', 'The conversation cannot be read just now. Try again later.', { retry: true })

export const tooLarge = (limit: number) =>
  new Refusal(413, 'too_large', `The body is over this route's limit of ${limit} bytes.`)

/** What to tell a client about any error. One that nobody foresaw goes to the log instead. */
export function asRefusal(error: unknown, log: { error(error: unknown): void }): Refusal {
  if (error instanceof Refusal) return error
  log.error(error)
  return new Refusal(500, 'internal_error', "The server has a fault. The server's log has the cause.", { retry: true })
}
