import { Code, Download, Eye, FileX } from 'lucide-preact'
import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import { baseName, relativeTo, size } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import { Browser, FileRows } from '../files/browser.tsx'
import type { Source } from '../files/download.ts'
import { HtmlPage } from '../files/html.tsx'
import { extensionOf, folderOf, mediaTypeOf } from '../files/kinds.ts'
import { Media } from '../files/media.tsx'
import { SaveSheet } from '../files/save.tsx'
import { redirect } from '../location.ts'
import type { ScreenProps } from '../server.ts'
import { FolderContext } from '../text/links.tsx'
import { Markdown } from '../text/markdown.tsx'
import { useLoad } from '../ui/async.ts'
import { CopyButton, IconButton } from '../ui/buttons.tsx'
import { Bar } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { Lines, whyOmitted } from './lines.tsx'
import { folderLink } from './link.ts'
import { useQuoting, type Quoting } from './quoting.tsx'

/** How many lines show above a linked one that is far down. */
const LEAD = 200

const numbered = (text: string) =>
  text
    .replace(/\n$/, '')
    .split('\n')
    .map((line, index) => ({ kind: 'same' as const, text: line, number: index + 1 }))

function Text({ path, text, line, quoting }: { path: string; text: string; line?: number; quoting: Quoting }) {
  const lines = useMemo(() => numbered(text), [text])
  const [skipped, setSkipped] = useState(Math.max(0, Math.min(line ?? 0, lines.length) - LEAD))
  const stretches = useMemo(() => [{ lines: lines.slice(skipped) }], [lines, skipped])
  const scroller = useRef<HTMLDivElement>(null)
  useEffect(() => scroller.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'center' }), [])
  return (
    <div class="scroll" ref={scroller}>
      {skipped > 0 && (
        <button class="more" onClick={() => setSkipped(Math.max(0, skipped - LEAD))}>
          {t('Show earlier lines')}
        </button>
      )}
      <Lines path={path} stretches={stretches} quoting={quoting} linked={line} />
    </div>
  )
}

/** A path that names no file may name a folder, or only the end of a file's path. */
function Similar({ server, id, path, line }: ScreenProps & { path: string; line?: number }) {
  const found = useLoad(() => server.client.files(id, { q: baseName(path) }), []).value?.files.slice(0, 8)
  const isFolder = useLoad(() => server.client.files(id, { folder: path }), []).value
  useEffect(() => isFolder && redirect(folderLink(server, id, path.replace(/\/+$/, ''))), [isFolder])
  return found?.length ? <FileRows server={server} id={id} files={found} line={line} found /> : null
}

function formOf(path: string) {
  const extension = extensionOf(path)
  if (extension === 'pdf' || mediaTypeOf(path)) return 'media'
  if (/^(md|markdown)$/.test(extension)) return 'markdown'
  return /^html?$/.test(extension) ? 'html' : undefined
}

function linkedLine(query: URLSearchParams, text = '') {
  const at = query.has('find') ? text.indexOf(query.get('find')!) : -1
  return at < 0 ? Number(query.get('line')) || undefined : text.slice(0, at).split('\n').length
}

function File({ path, ...props }: ScreenProps & { path: string }) {
  const { server, id, query } = props
  const file = useLoad(() => server.client.file(id, path), [])
  const { text, omitted, bytes = 0 } = file.value ?? {}
  const { quoting, footer } = useQuoting(props)
  const [asSource, setAsSource] = useState(query.has('line') || query.has('find'))
  const [saving, setSaving] = useState(false)
  const source: Source = (write) => server.client.raw(id, path, write)
  const line = linkedLine(query, text)
  const form = asSource && text ? undefined : formOf(path)
  const from = query.get('from')
  const cwd = server.session(id)?.cwd ?? ''
  const inFolder = relativeTo(cwd, path)
  const folder = useMemo(() => ({ server, id, cwd, base: folderOf(inFolder) }), [cwd])
  const back =
    from === 'files'
      ? folderLink(server, id, folderOf(inFolder))
      : server.link(`/s/${id}${from === 'chat' ? '' : '/changes'}`)

  function body() {
    if (bytes > 0 && form === 'html') return <HtmlPage server={server} id={id} path={path} />
    if (text && !form) return <Text path={path} text={text} line={line} quoting={quoting} />
    return (
      <div class="scroll" tabIndex={0}>
        {bytes > 0 && form === 'media' ? (
          <Media source={source} path={path} bytes={bytes} />
        ) : text ? (
          <div class="page">
            <FolderContext.Provider value={folder}>
              <Markdown text={text} />
            </FolderContext.Provider>
          </div>
        ) : (
          <div class="review stack">
            <Progress of={file} />
            {file.error && <Similar {...props} path={inFolder} line={line} />}
            {file.value && <Empty icon={FileX} title={omitted ? whyOmitted(omitted) : t('This file is empty')} />}
          </div>
        )}
      </div>
    )
  }

  return (
    <>
      <Bar
        title={safeText(baseName(path))}
        subtitle={file.value && `${safeText(inFolder)} · ${size(bytes)}`}
        back={back}
      >
        {text && formOf(path) && (
          <IconButton
            icon={asSource ? Eye : Code}
            label={asSource ? t('Show as it looks') : t('Show source')}
            onClick={() => setAsSource(!asSource)}
          />
        )}
        {text && <CopyButton text={text} label={t('Copy file')} />}
        {file.value && <IconButton icon={Download} label={t('Save or share')} onClick={() => setSaving(true)} />}
      </Bar>
      {body()}
      {footer}
      {saving && <SaveSheet source={source} path={path} onClose={() => setSaving(false)} />}
    </>
  )
}

/** A file, or with `folder` the browser. */
export default function FileScreen(props: ScreenProps) {
  const { query } = props
  const path = query.get('path')
  if (path) return <File key={String(query)} {...props} path={path} />
  return <Browser key={String(query)} {...props} folder={query.get('folder') ?? ''} />
}
