import { MessagesSquare, Plus, Settings } from 'lucide-preact'
import type { Server } from '../server.ts'
import { IconLink } from '../ui/buttons.tsx'
import { Empty } from '../ui/states.tsx'
import { SessionList } from './session-list.tsx'

export const Sidebar = ({ server, current }: { server: Server; current: string }) => (
  <nav class="pane sidebar" aria-label="Sessions">
    <header class="bar">
      <h1 class="brand">
        <img src="icon.svg" alt="" width={28} height={28} /> Holdfast
      </h1>
      <IconLink icon={Settings} label="Settings" href={server.link('/settings')} />
    </header>
    <a class="button primary new-session" href={server.link('/new')}>
      <Plus /> New session
    </a>
    <div class="scroll">
      <SessionList server={server} watcher={server.sessions} current={current}>
        <Empty icon={MessagesSquare} title="No sessions yet">
          <p>Start one in any folder on your computer.</p>
        </Empty>
      </SessionList>
    </div>
  </nav>
)
