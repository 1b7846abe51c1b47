// Why a server is out of its fleet. Each is a refusal that may pass, and none has the database's password in it.
import pg from 'pg'
import { Refusal } from '../../lib/refusal.ts'

const problem = (code: string, cause: string) =>
  new Refusal(503, code, `${cause} Meanwhile this machine's own sessions work, and the others' cannot be read.`, {
    retry: true,
  })

/** Its host, port and name, which are safe to show. */
function describeDatabase(url: string) {
  const { host, pathname, searchParams } = new URL(url)
  return (searchParams.get('host') ?? host) + pathname
}

export const connecting = () => problem('fleet_unreachable', "Holdfast is waiting for the fleet's database to answer.")

export const nameTaken = (name: string) =>
  problem(
    'fleet_name_taken',
    `Another machine of the fleet is named ${name}. Give this one another name with --machine-name, or, if the other is gone for good, run \`holdfast fleet forget\` on a member.`,
  )

export const runningTwice = (name: string) =>
  problem(
    'fleet_name_taken',
    `Another server is in the fleet as ${name}, with a copy of this data folder. Stop it, or give the copy another name with --machine-name.`,
  )

export const newerFormat = (found: number, known: number) =>
  problem(
    'fleet_newer_format',
    `A newer Holdfast has moved the fleet's database to format ${found}, and this one knows format ${known}. Upgrade Holdfast on this machine.`,
  )

export const wrongEncoding = (encoding: string) =>
  problem('fleet_refused', `The fleet's database has the encoding ${encoding}. Create it with ENCODING 'UTF8'.`)

export const rolledBack = () =>
  problem('fleet_unreachable', "The fleet's database has changed under this machine, which is joining it again.")

export const notCopied = (machine: string) =>
  new Refusal(
    503,
    'fleet_not_copied',
    `The fleet's database has lost this session. ${machine} copies it again when it is back.`,
    { retry: true },
  )

/** SQLSTATE classes and codes: the connection, logging in, resources, a shutdown, a standby, and missing tables. */
const LINK_STATES = /^(08|28|3D|3F|53|57P|58|25006|42P01)/

/** Whether it is the database or the way to it that failed, and not the one statement. */
export const isLinkFailure = (error: unknown) => !(error instanceof pg.DatabaseError) || LINK_STATES.test(error.code!)

export function asFleetProblem(error: unknown, url: string): Refusal {
  if (error instanceof Refusal) return error
  const { message, code } = error as NodeJS.ErrnoException
  const database = `The fleet's database at ${describeDatabase(url)}`
  if (code === '28P01' || message.includes('password must be'))
    return problem('fleet_wrong_password', `${database} did not accept the user and password. Correct --database.`)
  const cause = message || code
  if (error instanceof pg.DatabaseError && !/^(08|57P)/.test(code!))
    return problem('fleet_refused', `${database} refused: ${cause}. Holdfast tries again until that is put right.`)
  return problem('fleet_unreachable', `${database} cannot be reached (${cause}). Holdfast tries again until it can.`)
}
