import { t } from '../../../lib/i18n/index.ts'
import { isLoopback } from '../../../schemas/transport.ts'
import type { HoldfastError, NewPreviewLink } from '../../client/index.ts'
import { errorText } from '../language/errors.ts'
import type { Server } from '../server.ts'
import { toast } from '../ui/toasts.tsx'

/** The page's own address, if this browser seems to be on the server's machine. */
export const directUrl = (server: Server, { port, path = '/' }: NewPreviewLink) =>
  isLoopback(new URL(server.url).hostname) ? `http://localhost:${port}${path}` : undefined

const openAction = (label: string, url: string) => ({ label, run: () => void open(url, '_blank', 'noreferrer') })

/** Call it straight from a tap: a pop-up blocker allows a new tab only then, so the tab waits for its link. */
export async function openPreview(server: Server, id: string, page: NewPreviewLink) {
  const tab = open()
  if (tab) tab.opener = null
  try {
    const { url } = await server.client.createPreviewLink(id, page)
    // It comes from a server that need not be this app's own, and a blank tab has this app's origin.
    if (!/^https?:\/\//.test(url)) throw new Error(t('The server gave no web address for the preview.'))
    if (tab) tab.location.replace(url)
    else toast({ text: t('The preview is ready.'), action: openAction(t('Open'), url) })
  } catch (error) {
    tab?.close()
    if ((error as HoldfastError).code === 'preview_not_set_up') {
      const query = new URLSearchParams({ session: id, port: `${page.port}`, path: page.path ?? '/' })
      return location.assign(server.link(`/settings/previews?${query}`))
    }
    // Another member's localhost is not this one's.
    const direct = (error as HoldfastError).code !== 'needs_own_address' && directUrl(server, page)
    toast({ text: errorText(error as Error), action: direct ? openAction(t('Open directly'), direct) : undefined })
  }
}
