import type { FastifyInstance } from 'fastify'
import type * as Prometheus from 'prom-client'
import type { Member } from '../fleet/index.ts'

/** They are read from memory, so they work while the database does not. */
export function addFleetMetrics(
  { fleet, roster }: FastifyInstance,
  Gauge: typeof Prometheus.Gauge,
  registry: Prometheus.Registry,
) {
  if (!fleet || !roster) return
  const connected: Prometheus.Gauge = new Gauge({
    name: 'holdfast_fleet_connected',
    help: "1 while this server can use the fleet's database",
    registers: [registry],
    collect: () => connected.set(fleet.problem ? 0 : 1),
  })
  const readings: [name: string, help: string, read: (member: Member) => number][] = [
    ['away', '1 for a member that is out of reach', ({ away }) => Number(away)],
    ['behind_events', 'Events that a member had not copied at its last report', ({ info }) => info.behind ?? 0],
    ['waiting_commands', 'Commands that wait for a member to be back', ({ id }) => roster.waitingFor(id)],
  ]
  for (const [name, help, read] of readings) {
    const gauge = new Gauge({
      name: `holdfast_fleet_${name}`,
      help,
      labelNames: ['member'],
      registers: [registry],
      collect() {
        gauge.reset()
        for (const member of fleet.members) if (!member.retired) gauge.set({ member: member.name }, read(member))
      },
    })
  }
}
