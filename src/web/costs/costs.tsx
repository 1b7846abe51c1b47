import { Coins } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { amountOf, deviceTimeZone, sumOf, type CostSum } from '../../../lib/display/costs.ts'
import { baseName, listOf } from '../../../lib/display/format.ts'
import { intl, t } from '../../../lib/i18n/index.ts'
import type { CostRow } from '../../client/index.ts'
import { groupBy } from '../group-by.ts'
import type { ScreenProps, Server } from '../server.ts'
import { Machines } from '../settings/machines.tsx'
import { useLoad } from '../ui/async.ts'
import { Picker } from '../ui/picker.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'

const PERIODS = [7, 30, 90, 365]

interface Line extends CostSum {
  name: string
  detail?: string
}

const dayName = (day: string) =>
  intl(Intl.DateTimeFormat, { weekday: 'short', month: 'short', day: 'numeric', timeZone: 'UTC' }).format(
    Date.parse(day),
  )

const byRepository = (rows: CostRow[]): Line[] =>
  [...groupBy(rows, ({ repository }) => repository)]
    .map(([path, own]) => ({ name: baseName(path), detail: path, ...sumOf(own) }))
    .sort((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0))

const byDay = (rows: CostRow[]): Line[] =>
  [...groupBy(rows, ({ day }) => day)].map(([day, own]) => ({
    name: dayName(day),
    detail: own
      .map((row) =>
        own.length > 1 && row.costUsd ? `${baseName(row.repository)} ${amountOf(row)}` : baseName(row.repository),
      )
      .join(' · '),
    ...sumOf(own),
  }))

function Breakdown({ server, title, lines }: { server: Server; title: string; lines: Line[] }) {
  const most = Math.max(...lines.map(({ costUsd = 0 }) => costUsd))
  return (
    <section class="stack">
      <h2 class="section-title">{title}</h2>
      <ul class="group plain-list">
        {lines.map((line) => (
          <li class="row cost">
            <span class="row-text">
              <bdi>{line.name}</bdi>
              <small>{line.detail}</small>
              {line.unreported.length > 0 && (
                <small>
                  {t('No cost from {agents}', {
                    agents: listOf(line.unreported.map((name) => server.agentLabel(name))),
                  })}
                </small>
              )}
              {line.costUsd && lines.length > 1 && (
                <span class="cost-bar" style={{ width: `${(100 * line.costUsd) / most}%` }} />
              )}
            </span>
            <b class={line.costUsd ? undefined : 'muted'}>{amountOf(line)}</b>
          </li>
        ))}
      </ul>
    </section>
  )
}

export default function Costs({ server }: ScreenProps) {
  const [days, setDays] = useState(30)
  const { machine: own, fleet } = server.info.value ?? {}
  const [machine, setMachine] = useState<string>()
  const loaded = useLoad(
    () => server.client.costs({ days, timeZone: deviceTimeZone(), machine }),
    [server, days, machine],
  )
  const rows = loaded.error || loaded.loading ? undefined : loaded.value?.costs
  const periods = PERIODS.map((count) => [count, t('{count, plural, one {Last day} other {Last # days}}', { count })])
  return (
    <Screen title={t('Costs')} back={server.link('/settings')}>
      <Machines server={server} path="/costs" />
      <div class="cost-total">
        <p>{!!rows?.length && amountOf(sumOf(rows))}</p>
        {fleet && fleet.members.length > 1 && (
          <Picker
            label={t('Machine')}
            options={Object.fromEntries(fleet.members.map(({ name }) => [name, name]))}
            value={machine ?? own}
            onPick={setMachine}
          />
        )}
        <Picker
          label={t('Period')}
          options={Object.fromEntries(periods)}
          value={String(days)}
          onPick={(value) => setDays(Number(value))}
        />
      </div>
      <Progress of={loaded} />
      {rows?.length === 0 && <Empty icon={Coins} title={t('No cost was noted in this time')} />}
      {!!rows?.length && (
        <>
          <Breakdown server={server} title={t('By repository')} lines={byRepository(rows)} />
          <Breakdown server={server} title={t('By day')} lines={byDay(rows)} />
        </>
      )}
      <p class="muted cost-note">
        {t(
          'These are the agents’ own estimates, not a bill. Deleted sessions, turns in a terminal and work from before Holdfast kept costs by day are not counted.',
        )}
      </p>
    </Screen>
  )
}
