import { Pencil } from 'lucide-preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { date, since } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import type { Device } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { useAction, useLoad } from '../ui/async.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Screen } from '../ui/screen.tsx'
import { Confirm, Sheet } from '../ui/sheet.tsx'
import { Failure, Progress } from '../ui/states.tsx'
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

interface RenameProps {
  device: Device
  save: (name: string) => Promise<unknown>
  onClose: () => void
}

function Rename({ device, save, onClose }: RenameProps) {
  const [name, setName] = useState(device.name)
  const { busy, error, submit } = useAction()
  const field = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    field.current?.focus()
    field.current?.select()
  }, [])
  return (
    <Sheet title={t('Rename device')} onClose={onClose}>
      <form class="stack" onSubmit={submit(() => save(name).then(onClose))}>
        <input
          ref={field}
          class="input"
          aria-label={t('Name')}
          maxLength={64}
          value={name}
          onInput={({ currentTarget }) => setName(currentTarget.value)}
        />
        <Failure message={error} />
        <button class="button primary" disabled={busy || !name.trim()}>
          {t('Save')}
        </button>
      </form>
    </Sheet>
  )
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
        <Rename
          device={renaming}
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
