import { MessagesSquare, Smartphone } from 'lucide-preact'
import type { ScreenProps } from '../server.ts'
import { Empty } from '../ui/states.tsx'

/** Beside the list on a desktop. A phone shows the list alone. */
export const Home = ({ server }: ScreenProps) => (
  <Empty icon={MessagesSquare} title="Choose a session, or start one">
    <p>Sessions keep running when you close this page, and look the same on every device.</p>
    <a class="button" href={server.link('/settings/phone')}>
      <Smartphone /> Connect a phone
    </a>
  </Empty>
)
