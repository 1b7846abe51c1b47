import { useEffect, useRef, useState } from 'preact/hooks'
import type { Job, Span } from './highlighter.ts'

/** Longer code stays plain: its spans would cost more than they give. */
const MAX_HIGHLIGHTED = 12_000

let worker: Worker | undefined
let jobs = 0
const waiting = new Map<number, (spans?: Span[]) => void>()

export function highlight(code: string, language: string) {
  if (!worker) {
    worker = new Worker(new URL('./highlighter.ts', import.meta.url))
    worker.onmessage = ({ data }: MessageEvent<{ id: number; spans?: Span[] }>) => {
      waiting.get(data.id)?.(data.spans)
      waiting.delete(data.id)
    }
  }
  const job: Job = { id: jobs++, code, language }
  worker.postMessage(job)
  return new Promise<Span[] | undefined>((resolve) => waiting.set(job.id, resolve))
}

export const coloured = (spans: Span[]) =>
  spans.map(([text, className]) => (className ? <span class={className}>{text}</span> : text))

/** Code as text at once, and coloured when the worker answers. Streaming code keeps the colours that it has. */
export function Highlighted({ code, language }: { code: string; language?: string }) {
  const [done, setDone] = useState<{ code: string; spans?: Span[] }>()
  const busy = useRef(false)
  useEffect(() => {
    if (!language || busy.current || done?.code === code || code.length > MAX_HIGHLIGHTED) return
    busy.current = true
    void highlight(code, language.toLowerCase()).then((spans) => {
      busy.current = false
      setDone({ code, spans })
    })
  }, [code, language, done])
  if (!done?.spans || !code.startsWith(done.code)) return <>{code}</>
  return (
    <>
      {coloured(done.spans)}
      {code.slice(done.code.length)}
    </>
  )
}
