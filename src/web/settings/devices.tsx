import { useState } from 'preact/hooks'
import { date } from '../../../lib/display/format.ts'
import type { Device } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { Screen } from '../ui/screen.tsx'
import { Confirm } from '../ui/sheet.tsx'
import { Progress } from '../ui/states.tsx'
import { viewOf } from '../ui/store.ts'

export default function Devices({ server }: ScreenProps) {
  const { client } = server
  const list = useLoad(client.devices, [viewOf(client).addedDevices])
  const [revoking, setRevoking] = useState<Device>()
  return (
    <Screen title="Devices" back={server.link('/settings')}>
      <p class="muted">Each of these can run commands on your computer, as you.</p>
      <Progress of={list} />
      {list.value && (
        <ul class="group long plain-list">
          {list.value.devices.map((device) => (
            <li key={device.id} class="row">
              <span class="row-text">
                {device.name}
                <small>Paired {date(device.createdAt)}</small>
              </span>
              {device.id === list.value?.current ? (
                <span class="badge">This device</span>
              ) : (
                <button class="button" aria-label={`Revoke ${device.name}`} onClick={() => setRevoking(device)}>
                  Revoke
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      {revoking && (
        <Confirm
          title={`Revoke “${revoking.name}”?`}
          verb="Revoke"
          action={() => client.revokeDevice(revoking.id).then(list.reload)}
          onClose={() => setRevoking(undefined)}
        >
          It loses access at once, and needs a new pairing code to get back in.
        </Confirm>
      )}
    </Screen>
  )
}
