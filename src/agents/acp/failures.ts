import { RequestError } from '@agentclientprotocol/sdk'
import { cut, messageOf } from '../../../lib/text.ts'
import type { AcpOptions } from './definition.ts'
import { fieldsOf, textIn } from '../values.ts'

const MAX_CAUSE = 2000

/** A failure whose message already says the cause, and what to do. */
export class Failure extends Error {
  readonly code: string

  constructor(code: string, message: string) {
    super(message)
    this.code = code
  }
}

export const needsLogin = (error: unknown) =>
  error instanceof RequestError && error.code === RequestError.authRequired().code

/** Agents answer "Internal error", and put the reason in `data`. */
export function causeOf(error: unknown) {
  const data = error instanceof RequestError ? error.data : undefined
  const detail = textIn(data) ?? textIn(fieldsOf(data).message) ?? textIn(fieldsOf(data).details)
  const said = [messageOf(error).replace(/^Internal error:? ?/, ''), detail].filter(Boolean).join(': ')
  return cut(said, MAX_CAUSE) || 'It gave no reason.'
}

export function notLoggedIn({ label, login }: AcpOptions, error: unknown) {
  const how = login ? `run \`${login}\`` : 'log in to it in a terminal'
  return new Failure(
    'authentication_failed',
    `${label} is not logged in (${causeOf(error)}). On the machine that runs Holdfast, ${how}, then try again.`,
  )
}

export function cannotRun({ label, install }: AcpOptions, cause: string) {
  const remedy = install ? `Install it with \`${install}\`.` : 'Check its command in `holdfast serve --agent`.'
  return new Failure('program_missing', `${label} could not be run (${cause}). ${remedy}`)
}

export const notTrusted = ({ label }: AcpOptions, settings: string) =>
  new Failure(
    'folder_not_trusted',
    `${label} was not started, because it would load ${settings}, which can run commands as you. To allow that, start a new session in this folder and trust the folder.`,
  )
