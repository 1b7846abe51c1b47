import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { ScreenProps } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { Progress } from '../ui/states.tsx'
import { atMost, collect, dataUrl } from './download.ts'
import { extensionOf, folderOf, mediaTypeOf } from './kinds.ts'

const MAX_PAGE_BYTES = 20 * 1024 * 1024
const MAX_PARTS = 50
const MAX_PART_BYTES = 5 * 1024 * 1024
const RELATIVE_FILE = /\b(src|href)=(["'])([^"':?#/][^"':?#]{0,500})\2/gi

type Props = Pick<ScreenProps, 'server' | 'id'> & { path: string }

/** The sandbox can load nothing, so the pictures, styles and scripts that a page names are put into it. */
async function selfContained({ server, id, path }: Props) {
  const read = (file: string, most: number) => collect((write) => server.client.raw(id, file, write), atMost(most))
  const html = await (await read(path, MAX_PAGE_BYTES)).text()
  const typeOf = (name: string) =>
    ({ css: 'text/css', js: 'text/javascript' })[extensionOf(name) as 'css'] ?? mediaTypeOf(name)
  const names = new Set([...html.matchAll(RELATIVE_FILE)].map((match) => match[3]!).filter(typeOf))
  const urls = new Map<string, string>()
  async function add(name: string) {
    const part = await read(`${folderOf(path) || '.'}/${decodeURIComponent(name)}`, MAX_PART_BYTES)
    urls.set(name, await dataUrl(part, typeOf(name)))
  }
  await Promise.allSettled([...names].slice(0, MAX_PARTS).map(add))
  let room = 4 * MAX_PAGE_BYTES
  return html.replace(RELATIVE_FILE, (whole, key: string, quote: string, name: string) => {
    const url = urls.get(name)
    return url && (room -= url.length) > 0 ? `${key}=${quote}${url}${quote}` : whole
  })
}

export function HtmlPage(props: Props) {
  const page = useLoad(() => selfContained(props), [])
  const [scripts, setScripts] = useState(false)
  const html = page.value
  if (html === undefined) return <Progress of={page} />
  return (
    <>
      {/<script|\son\w+=/i.test(html) && (
        <p class="sandbox-note">
          {scripts ? t('Its scripts are running in a sandbox.') : t('Its scripts are off.')}
          <button class="link" onClick={() => setScripts(!scripts)}>
            {scripts ? t('Stop scripts') : t('Run scripts')}
          </button>
        </p>
      )}
      <iframe
        key={scripts}
        class="sandbox"
        title={t('The page, in a sandbox')}
        sandbox="allow-scripts"
        src="sandbox"
        onLoad={({ currentTarget }) => currentTarget.contentWindow?.postMessage({ html, scripts }, '*')}
      />
    </>
  )
}
