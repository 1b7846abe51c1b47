import type { ComponentChildren } from 'preact'
import { isLoopback } from '../../../schemas/transport.ts'
import type { Server } from '../server.ts'
import { openPreview } from './open.ts'

export interface LocalPage {
  port: number
  path: string
}

/** The page that an address names on the agent's own machine. With a port, it needs no `http://`. */
export function localPage(href: string): LocalPage | undefined {
  const text = /^[^\s/]+:\d+(?:[/?#]|$)/.test(href) ? `http://${href}` : href
  // The parser would read `0:12` as an address.
  if (!/^http:\/\/(localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1?])\S*$/i.test(text) || !URL.canParse(text)) return
  const { hostname, port, pathname, search, hash } = new URL(text)
  if (!isLoopback(hostname) && !['0.0.0.0', '[::]'].includes(hostname)) return
  return { port: Number(port || 80), path: pathname + search + hash }
}

interface PreviewLinkProps {
  server: Server
  id: string
  page: LocalPage
  children: ComponentChildren
}

/** On any other device, `localhost` leads nowhere, so a tap opens the session's preview. */
export function PreviewLink({ server, id, page, children }: PreviewLinkProps) {
  function follow(event: MouseEvent) {
    event.preventDefault()
    void openPreview(server, id, page)
  }
  return (
    <a href={`http://localhost:${page.port}${page.path}`} target="_blank" rel="noopener noreferrer" onClick={follow}>
      {children}
    </a>
  )
}
