// Pages are drawn on canvases, so nothing in the file runs or loads. A phone's browser has no viewer to embed.
import { getDocument, GlobalWorkerOptions, type PDFDocumentProxy } from 'pdfjs-dist/legacy/build/pdf.mjs'
import { useEffect, useRef, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { useLoad } from '../ui/async.ts'
import { Failure, Progress } from '../ui/states.tsx'
import { ShowMore } from '../ui/buttons.tsx'

GlobalWorkerOptions.workerSrc = new URL(
  '../../../node_modules/pdfjs-dist/legacy/build/pdf.worker.min.mjs',
  import.meta.url,
).href

const STEP = 200
const MAX_SIDE = 4096

/** It holds its pixels only while it is near the screen. */
function Page({ pdf, number }: { pdf: PDFDocumentProxy; number: number }) {
  const element = useRef<HTMLCanvasElement>(null)
  const [near, setNear] = useState(false)
  useEffect(() => {
    const root = element.current!.closest('.scroll')
    const observer = new IntersectionObserver((seen) => setNear(seen.at(-1)!.isIntersecting), {
      root,
      rootMargin: '100%',
    })
    observer.observe(element.current!)
    return () => observer.disconnect()
  }, [])
  const drawing = useRef<Promise<unknown>>(Promise.resolve())
  async function draw(canvas: HTMLCanvasElement) {
    if (!near) return void (canvas.width = canvas.height = 1)
    const page = await pdf.getPage(number)
    const { width, height } = page.getViewport({ scale: 1 })
    const scale = Math.min(
      (canvas.clientWidth * Math.max(2, devicePixelRatio)) / width,
      MAX_SIDE / Math.max(width, height),
    )
    const viewport = page.getViewport({ scale })
    Object.assign(canvas, { width: viewport.width, height: viewport.height })
    canvas.style.aspectRatio = `${width} / ${height}`
    await page.render({ canvasContext: canvas.getContext('2d')!, viewport }).promise
  }
  const { error } = useLoad(() => {
    const canvas = element.current!
    return (drawing.current = drawing.current.catch(() => {}).then(() => draw(canvas)))
  }, [near])
  return (
    <>
      <canvas ref={element} role="img" aria-label={t('Page {number}', { number })} />
      <Failure message={error} />
    </>
  )
}

export default function Pdf({ blob }: { blob: Blob }) {
  const [limit, setLimit] = useState(STEP)
  const loaded = useLoad(
    async () => getDocument({ data: await blob.arrayBuffer(), isEvalSupported: false }).promise,
    [],
  )
  const pdf = loaded.value
  useEffect(() => () => void pdf?.destroy(), [pdf])
  if (!pdf) return <Progress of={loaded} />
  return (
    <>
      {Array.from({ length: Math.min(limit, pdf.numPages) }, (_, index) => (
        <Page pdf={pdf} number={index + 1} />
      ))}
      <ShowMore left={pdf.numPages - limit} unit="page" onClick={() => setLimit(limit + STEP)} />
    </>
  )
}
