import { Archive } from 'lucide-preact'
import type { ScreenProps } from '../routes.tsx'
import { Screen } from '../ui/screen.tsx'
import { Empty } from '../ui/states.tsx'
import { useOpened } from '../ui/store.ts'
import { SessionList } from './session-list.tsx'

export default function Archived({ server }: ScreenProps) {
  const watcher = useOpened(() => server.client.watchSessions({ archived: true }))
  return (
    <Screen title="Archived sessions" back={server.link('/settings')}>
      <SessionList server={server} watcher={watcher}>
        <Empty icon={Archive} title="Nothing is archived">
          <p>Archive a session from its menu to take it off the list and keep its history.</p>
        </Empty>
      </SessionList>
    </Screen>
  )
}
