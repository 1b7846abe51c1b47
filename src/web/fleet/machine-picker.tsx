import { Laptop } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { isOffline } from '../connection.tsx'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { nameOf, servers } from '../servers.ts'
import { Picker } from '../ui/picker.tsx'
import { inOneFleet } from './same-fleet.ts'

interface Option {
  server: Server
  machine?: string
  label: string
}

const idOf = ({ server, machine }: Omit<Option, 'label'>) => (machine ? `${server.url} ${machine}` : server.url)

/** Each machine once: every paired server, and then the members that are reached through one, `current` if it can. */
function optionsFrom(current: Server): Option[] {
  const options: Option[] = servers.value.map((server) => ({
    server,
    label: isOffline(server) ? t('{machine} (offline)', { machine: nameOf(server) }) : nameOf(server),
  }))
  for (const server of [current, ...servers.value]) {
    for (const { name: machine, away } of server.info.value?.fleet?.members ?? []) {
      const listed = options.some(
        (other) => inOneFleet(other.server, server) && (other.machine ?? other.server.info.value?.machine) === machine,
      )
      if (!listed) options.push({ server, machine, label: away ? t('{machine} (away)', { machine }) : machine })
    }
  }
  return options
}

/** What was written goes along to the other machine. The other choices were for this one's folders and agents. */
function switchTo({ server: to, machine }: Option, from: Server) {
  if (to.taskChoices.value.machine !== machine) to.taskChoices.value = { machine }
  if (to === from) return
  const { text, files } = from.taskDraft
  to.taskDraft.append(text.value)
  to.taskDraft.attach(files.value)
  from.taskDraft.clear()
  redirect(to.link('/new'))
}

export function MachinePicker({ server, machine }: { server: Server; machine?: string }) {
  const options = optionsFrom(server)
  const value = idOf({ server, machine })
  if (machine && !options.some((option) => idOf(option) === value)) options.push({ server, machine, label: machine })
  if (options.length < 2) return null
  return (
    <Picker
      label={t('Run on')}
      icon={Laptop}
      options={Object.fromEntries(options.map((option) => [idOf(option), option.label]))}
      value={value}
      onPick={(id) =>
        switchTo(
          options.find((option) => idOf(option) === id)!,
          server,
        )
      }
    />
  )
}
