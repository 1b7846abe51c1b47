/** An error that a client is told about as it is: a stable code, and a message that says what to do. */
export class Refusal extends Error {
  readonly statusCode: number
  readonly code: string
  /** The same request may work later. */
  readonly retry: true | undefined

  constructor(statusCode: number, code: string, message: string, options: { retry?: true; cause?: unknown } = {}) {
    super(message, options)
    this.statusCode = statusCode
    this.code = code
    this.retry = options.retry
  }
}

export const sessionNotFound = () =>
  new Refusal(404, 'session_not_found', 'There is no session with this id. It may have been deleted.')
