// Mermaid never runs in the app's origin. It draws in a sandbox, and the result is shown as a picture, in which a browser
// runs nothing and loads nothing.
import { signal } from '@preact/signals'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { useSearchTarget } from '../search/search-target.ts'
import { useLoad } from '../ui/async.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { Code } from './code.tsx'
import type { DiagramJob, Drawing } from './diagram-frame.ts'

const TIMEOUT_MS = 30_000
/** A wide diagram scrolls rather than shrink below this. */
const MIN_SCALE = 0.55

const scheme = matchMedia('(prefers-color-scheme: dark)')
const dark = signal(scheme.matches)
scheme.addEventListener('change', () => (dark.value = scheme.matches))

let sandbox: Promise<HTMLIFrameElement> | undefined

function openSandbox() {
  const frame = Object.assign(document.createElement('iframe'), { className: 'diagram-sandbox', inert: true })
  frame.setAttribute('sandbox', 'allow-scripts')
  frame.src = 'diagram.html'
  document.body.append(frame)
  return new Promise<HTMLIFrameElement>((resolve) => frame.addEventListener('load', () => resolve(frame)))
}

async function ask(job: DiagramJob) {
  const frame = await (sandbox ??= openSandbox())
  const { port1, port2 } = new MessageChannel()
  return new Promise<Drawing | undefined>((resolve) => {
    // It did not load, or it hangs. The next diagram gets a new one.
    const timer = setTimeout(() => {
      frame.remove()
      sandbox = undefined
      resolve(undefined)
    }, TIMEOUT_MS)
    port1.onmessage = ({ data }) => {
      clearTimeout(timer)
      port1.close()
      resolve(data)
    }
    frame.contentWindow!.postMessage(job, '*', [port2])
  })
}

let queue: Promise<unknown> = Promise.resolve()

/** One at a time, since Mermaid's settings are global. */
function draw(job: DiagramJob) {
  const drawing = queue.then(() => ask(job))
  queue = drawing
  return drawing
}

/** Shows the source until it is drawn, and if it cannot be. */
export default function Diagram({ source }: { source: string }) {
  const { value: drawing, loading } = useLoad(() => draw({ source, dark: dark.value }), [source, dark.value])
  const [showsSource, showSource] = useState(!!useSearchTarget()?.text)
  if (!drawing) return <Code code={source} title={loading ? t('Drawing…') : t('This diagram could not be drawn')} />
  return (
    <div class="code diagram">
      <div class="code-head">
        <span>{t('Diagram')}</span>
        <button class="link" onClick={() => showSource(!showsSource)}>
          {showsSource ? t('Show diagram') : t('Show source')}
        </button>
        <CopyButton text={source} label={t('Copy source')} />
      </div>
      <pre tabIndex={0}>
        {showsSource ? (
          source
        ) : (
          <img
            src={`data:image/svg+xml,${encodeURIComponent(drawing.svg.toWellFormed())}`}
            alt={t('Diagram')}
            width={drawing.width}
            height={drawing.height}
            style={{ minWidth: `${drawing.width * MIN_SCALE}px` }}
          />
        )}
      </pre>
    </div>
  )
}
