import { createContext, type ComponentChild } from 'preact'
import { useContext } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { safeLink } from '../../../lib/safe-text.ts'
import { isPicturePath } from '../files/kinds.ts'
import { localPage, PreviewLink } from '../previews/link.tsx'
import { fileLink } from '../review/link.ts'
import type { Server } from '../server.ts'
import { lazy } from '../ui/lazy.tsx'
import { CANDIDATE, looksLikePath, placeOf, withinFolder, type FilePlace } from './paths.ts'

const FolderPicture = lazy(() => import('../files/picture.tsx'))

/** The session whose files a text's paths name. `base` is where relative ones start, within its folder. */
export const FolderContext = createContext<{ server: Server; id: string; cwd: string; base?: string } | undefined>(
  undefined,
)

/** The place that a link's address names, unless it has a scheme or a host. */
function placeIn(href: string): FilePlace | undefined {
  try {
    const { path, line } = placeOf(href.replace(/^file:\/\//, ''))
    // As in `tel:112`.
    if (line !== undefined && /^[a-z]+$/.test(path)) return undefined
    if (!/^([a-z][\w+.-]+:|\/\/|#|$)/i.test(path)) return { path: decodeURIComponent(path.replace(/[?#].*/, '')), line }
  } catch {
    // An escape is broken.
  }
}

function useFile(place?: FilePlace) {
  const folder = useContext(FolderContext)
  const path = place && folder && withinFolder(place.path, folder.cwd, folder.base)
  if (!folder || path === undefined) return undefined
  return { ...folder, path, link: fileLink(folder.server, folder.id, path, 'chat', place?.line) }
}

export function Link({ href, children }: { href: string; children: ComponentChild }) {
  const folder = useContext(FolderContext)
  const file = useFile(placeIn(href))
  const page = localPage(href)
  if (folder && page)
    return (
      <PreviewLink server={folder.server} id={folder.id} page={page}>
        {children}
      </PreviewLink>
    )
  if (file) return <a href={file.link}>{children}</a>
  if (!safeLink(href)) return <span title={href}>{children}</span>
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  )
}

/** Only a picture in the folder is shown. Loading another would tell its host whatever the agent put in the address. */
export function Picture({ src, alt, linked }: { src: string; alt: string; linked: boolean }) {
  const file = useFile(placeIn(src))
  if (file && isPicturePath(file.path))
    return <FolderPicture server={file.server} id={file.id} path={file.path} alt={alt} />
  const label = t('Image: {name}', { name: alt || src })
  return linked ? <>{label}</> : <Link href={src}>{label}</Link>
}

/** Makes its children a link if `text` is a path in the folder or an address on the session's machine. */
export function Mention({ text, children }: { text: string; children: ComponentChild }) {
  const place = placeOf(text)
  const file = useFile(looksLikePath(place) ? place : undefined)
  if (localPage(text)) return <Link href={text}>{children}</Link>
  return file ? <a href={file.link}>{children}</a> : <>{children}</>
}

export const withMentions = (text: string) =>
  text.split(CANDIDATE).map((part, index) => (index % 2 ? <Mention text={part}>{part}</Mention> : part))
