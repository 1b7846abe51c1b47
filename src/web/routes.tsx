import { Compass, MessagesSquare, Smartphone } from 'lucide-preact'
import type { ComponentType } from 'preact'
import { t } from '../../lib/i18n/index.ts'
import { SessionScreen } from './chat/session-screen.tsx'
import { HOME } from './location.ts'
import type { ScreenProps } from './server.ts'
import { lazy } from './ui/lazy.tsx'
import { Screen } from './ui/screen.tsx'
import { Empty } from './ui/states.tsx'

const Search = lazy(() => import('./search/search.tsx'))

/** Beside the list on a desktop. A phone shows the list alone. */
const Home = ({ server }: ScreenProps) => (
  <Empty icon={MessagesSquare} title={t('Choose a session, or start one')}>
    <p>{t('Sessions keep running when you close this page, and look the same on every device.')}</p>
    <a class="button" href={server.link('/settings/phone')}>
      <Smartphone /> {t('Connect a phone')}
    </a>
  </Empty>
)

const ROUTES: Record<string, ComponentType<ScreenProps>> = {
  '/': Home,
  '/s/:id': SessionScreen,
  '/s/:id/changes': lazy(() => import('./review/changes.tsx')),
  '/s/:id/file': lazy(() => import('./review/file.tsx')),
  '/s/:id/search': Search,
  '/search': Search,
  '/s/:id/terminal': lazy(() => import('./terminal/terminal.tsx')),
  '/new': lazy(() => import('./sessions/new-session.tsx')),
  '/imports': lazy(() => import('./imports/imports.tsx')),
  '/costs': lazy(() => import('./costs/costs.tsx')),
  '/manage': lazy(() => import('./sessions/manage.tsx')),
  '/settings': lazy(() => import('./settings/settings.tsx')),
  '/settings/add': lazy(() => import('./settings/add-server.tsx')),
  '/settings/phone': lazy(() => import('./settings/connect-phone.tsx')),
  '/settings/language': lazy(() => import('./language/settings.tsx')),
  '/settings/previews': lazy(() => import('./previews/settings.tsx')),
  '/settings/notifications': lazy(() => import('./notifications/settings.tsx')),
  '/settings/devices': lazy(() => import('./settings/devices.tsx')),
}

const NotFound = () => (
  <Screen title="Holdfast">
    <Empty icon={Compass} title={t('There is no such screen')} />
  </Screen>
)

/** Reads what `Server.link` writes. */
export function route(hashPath: string) {
  const [, at, path = '', search] = /^(?:\/@([^/?]*))?([^?]*)(.*)/s.exec(hashPath)!
  // Unlike `decodeURIComponent`, this takes a broken escape.
  const url = at ? new URLSearchParams(`url=${at}`).get('url')! : HOME
  const query = new URLSearchParams(search)
  for (const [pattern, View] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${pattern.replace(':id', '([\\w.~-]+)')}$`).exec(path)
    if (match) return { View, url, path, id: match[1] ?? '', query }
  }
  return { View: NotFound, url, path, id: '', query }
}
