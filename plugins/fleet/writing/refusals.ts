import { Refusal } from '../../../lib/refusal.ts'
import { oneLine } from '../../../lib/text.ts'
import type { Member } from '../members.ts'

/** No server will come back for a retired member, so nothing is worth retrying. */
export const machineAway = ({ name, retired }: Member) =>
  retired
    ? new Refusal(409, 'other_machine', `This session is kept from ${name}. It can only be read or deleted.`)
    : new Refusal(503, 'machine_away', `${name} is away, and this needs it. Try again when it is back.`, {
        retry: true,
      })

/** For a command that would mean something else by the time the machine is back. */
export const cannotWait = ({ name }: Member) =>
  new Refusal(409, 'machine_away', `${name} is away, and this cannot wait for it. Try again when it is back.`)

export const noAnswer = ({ name }: Member) =>
  new Refusal(503, 'machine_away', `${name} stopped answering, so this may or may not have been done.`, { retry: true })

export const beingMade = ({ name }: Pick<Member, 'name'>) =>
  new Refusal(503, 'being_made', `${name} is still making this session. Try again in a moment.`, { retry: true })

export const unknownMachine = (name: string, members: Member[]) =>
  new Refusal(
    404,
    'unknown_machine',
    `The fleet has no machine "${oneLine(name, 200)}". It has: ${members.map((member) => member.name).join(', ')}.`,
  )

export const needsOwnAddress = ({ name, info: { publicUrl } }: Member) =>
  new Refusal(
    409,
    'needs_own_address',
    `The shell and previews work only at the address of ${name} itself${publicUrl ? `: ${publicUrl}` : ', which has no public URL'}.`,
  )

export const deviceRevoked = () => new Refusal(403, 'device_revoked', 'The device that sent it has been revoked.')

/** A refusal as JSON, on its way from one member to another. */
export type FlatRefusal = Pick<Refusal, 'statusCode' | 'code' | 'message' | 'retry'>

export const flatten = ({ statusCode, code, message, retry }: Refusal): FlatRefusal => ({
  statusCode,
  code,
  message,
  retry,
})

export const revive = ({ statusCode, code, message, retry }: FlatRefusal) =>
  new Refusal(statusCode, code, message, { retry })
