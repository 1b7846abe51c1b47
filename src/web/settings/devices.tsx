import { Pencil } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { date, since } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Device } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { IconButton } from '../ui/buttons.tsx'
import { RenameSheet } from '../ui/rename-sheet.tsx'
import { Screen } from '../ui/screen.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { Progress } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'

function factsOf({ createdAt, lastUsedAt, scope }: Device) {
  const facts = [
    scope === 'read' && t('Reads only'),
    scope === 'metrics' && t('Metrics only'),
    lastUsedAt && t('Last used {time}', { time: since(lastUsedAt, Date.now()) }),
    t('Paired {date}', { date: date(createdAt) }),
  ]
  return facts.filter(Boolean)
}

export default function Devices({ server }: ScreenProps) {
  const { client } = server
  const list = useLoad(client.devices, [viewOf(client).addedDevices])
  const [revoking, setRevoking] = useState<Device>()
  const [renaming, setRenaming] = useState<Device>()
  return (
    <Screen title={t('Devices')} back={server.link('/settings')}>
      <p class="muted">{t('Each of these can run commands on your computer, as you, unless it says otherwise.')}</p>
      <Progress of={list} />
      {list.value && (
        <ul class="group long plain-list">
          {list.value.devices.map((device) => (
            <li key={device.id} class="row">
              <span class="row-text">
                {device.name}
                {factsOf(device).map((fact) => (
                  <small key={fact}>{fact}</small>
                ))}
              </span>
              {device.id === list.value?.current ? (
                <span class="badge">{t('This device')}</span>
              ) : (
                <button
                  class="button"
                  aria-label={t('Revoke {name}', { name: device.name })}
                  onClick={() => setRevoking(device)}
                >
                  {t('Revoke')}
                </button>
              )}
              <IconButton
                icon={Pencil}
                label={t('Rename {name}', { name: device.name })}
                onClick={() => setRenaming(device)}
              />
            </li>
          ))}
        </ul>
      )}
      {renaming && (
        <RenameSheet
          title={t('Rename device')}
          label={t('Name')}
          current={renaming.name}
          maxLength={64}
          save={(name) => client.renameDevice(renaming.id, name).then(list.reload)}
          onClose={() => setRenaming(undefined)}
        />
      )}
      {revoking && (
        <Confirm
          title={t('Revoke “{name}”?', { name: revoking.name })}
          verb={t('Revoke')}
          action={() => client.revokeDevice(revoking.id).then(list.reload)}
          onClose={() => setRevoking(undefined)}
        >
          {t('It loses access at once, and needs a new pairing code to get back in. Links that it has shared end too.')}
        </Confirm>
      )}
    </Screen>
  )
}
