import { Compass } from 'lucide-preact'
import type { ComponentType } from 'preact'
import Chat from './chat/chat.tsx'
import type { Server } from './server.ts'
import { Home } from './sessions/home.tsx'
import { lazy } from './ui/lazy.tsx'
import { Screen } from './ui/screen.tsx'
import { Empty } from './ui/states.tsx'

export interface ScreenProps {
  server: Server
  /** The `:id` of the route, if it has one. */
  id: string
  query: URLSearchParams
}

const ROUTES: Record<string, ComponentType<ScreenProps>> = {
  '/': Home,
  '/s/:id': Chat,
  '/new': lazy(() => import('./sessions/new-session.tsx')),
  '/archived': lazy(() => import('./sessions/archived.tsx')),
  '/settings': lazy(() => import('./settings/settings.tsx')),
  '/settings/phone': lazy(() => import('./settings/connect-phone.tsx')),
  '/settings/devices': lazy(() => import('./settings/devices.tsx')),
}

const NotFound = () => (
  <Screen title="Holdfast">
    <Empty icon={Compass} title="There is no such screen" />
  </Screen>
)

export function route(place: string) {
  const [path = '', search] = place.split('?')
  const query = new URLSearchParams(search)
  for (const [pattern, View] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${pattern.replace(':id', '([\\w.~-]+)')}$`).exec(path)
    if (match) return { View, path, id: match[1] ?? '', query }
  }
  return { View: NotFound, path, id: '', query }
}
