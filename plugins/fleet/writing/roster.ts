import type { FastifyInstance } from 'fastify'
import { randomUUID } from 'node:crypto'
import type { Command } from '../../../schemas/commands.ts'
import { Refusal } from '../../../lib/refusal.ts'
import type { Roster } from '../routes.ts'
import { discardWaiting } from './housekeeping.ts'
import type { WritingDeps } from './deps.ts'
import { unknownMachine } from './refusals.ts'
import type { WaitingCommands } from './waiting.ts'

/** `spread` brings the other members' tokens up to date. */
export async function createRoster(
  app: FastifyInstance,
  { fleet, others }: WritingDeps,
  waiting: WaitingCommands,
  spread: () => Promise<void>,
): Promise<Roster> {
  // It is a shared value, so the first member's becomes everyone's.
  const identity = app.storage.keyValues<string>('fleet')
  if (!(await identity.get('id'))) await identity.set('id', randomUUID())

  return {
    async summary() {
      const servers = fleet.members.filter(({ retired }) => !retired)
      return {
        id: (await identity.get('id'))!,
        members: servers.map(({ name, away }) => ({ name, away: away || undefined })),
      }
    },

    async waitingMessage(session, id) {
      const sql = 'SELECT command FROM commands WHERE session = $1 AND id = $2'
      const [row] = await fleet.query<{ command: Command | null }>(sql, [session, Buffer.from(id)])
      if (row?.command?.type !== 'send') return undefined
      const { text, attachments } = row.command
      return { text, attachments }
    },

    async status() {
      await spread()
      if (fleet.problem) return { machine: fleet.name, problem: fleet.problem.message, members: [] }
      const copies = await fleet.query<{ member: string; count: number }>(
        'SELECT member, count(id) FROM sessions GROUP BY member',
      )
      const members = fleet.members.map(({ id, name, away, seenAt, info }) => ({
        name,
        away: away || undefined,
        seenAt,
        version: info.version ?? '',
        publicUrl: info.publicUrl,
        sessions: copies.find(({ member }) => member === id)?.count ?? 0,
        behind: info.behind ?? 0,
        waiting: waiting.counts.get(id) ?? 0,
      }))
      return { machine: fleet.name, members }
    },

    waitingFor: (member) => waiting.counts.get(member) ?? 0,

    async forget(name) {
      if (fleet.problem) throw fleet.problem
      const member = fleet.member(name)
      if (!member) throw unknownMachine(name, fleet.members)
      if (!member.away && !member.retired) {
        const advice = 'Stop it, or start it without --database, and then forget it from another member.'
        throw new Refusal(409, 'machine_present', `${name} is running, and would join again at once. ${advice}`)
      }
      await discardWaiting(fleet, 'owner', member.id)
      await others.forget(member)
    },
  }
}
