import type { ComponentChildren } from 'preact'
import { t } from '../../../lib/i18n/index.ts'
import { offlineReason, isOffline } from '../connection.tsx'
import { redirect } from '../location.ts'
import type { Server } from '../server.ts'
import { nameOf, serverAt, servers } from '../servers.ts'
import { Choices } from '../ui/choices.tsx'

/** Goes to the same screen, at `path`, of another server. With one server there is nothing to choose. */
export function Machines({ server, path, children }: { server: Server; path: string; children?: ComponentChildren }) {
  const all = servers.value
  if (all.length < 2) return children ? <div class="group">{children}</div> : null
  const choices = all.map((each) => ({
    id: each.url,
    label: nameOf(each),
    description: isOffline(each) ? offlineReason(each, Date.now()) : each.url,
  }))
  return (
    <Choices
      legend={t('Machine')}
      choices={choices}
      chosen={[server.url]}
      onPick={(url) => redirect(serverAt(url)!.link(path))}
    >
      {children}
    </Choices>
  )
}
