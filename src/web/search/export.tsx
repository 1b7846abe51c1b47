import { Braces, FileText } from 'lucide-preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import { size } from '../../../lib/display/format.ts'
import type { ExportFormat } from '../../client/index.ts'
import type { SessionProps } from '../sessions/menu.tsx'
import { useAction } from '../ui/async.ts'
import { saveParts } from '../ui/files.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Loading } from '../ui/states.tsx'

const FORMATS = [
  { format: 'markdown', icon: FileText, label: 'Markdown', use: 'To read or share' },
  { format: 'ndjson', icon: Braces, label: 'NDJSON', use: 'Every event, for programs' },
] as const

export default function Export({ server, session, onClose }: SessionProps) {
  const { busy, error, run } = useAction()
  const [bytes, setBytes] = useState(0)
  const closed = useRef(false)
  useEffect(() => () => void (closed.current = true), [])

  async function save(format: ExportFormat) {
    // The browser can keep blobs on disk, so a large export need not fit the page's memory.
    const parts: Blob[] = []
    setBytes(0)
    const name = await server.client.export(session.id, format, (piece) => {
      if (closed.current) throw new Error('The export was cancelled.')
      parts.push(new Blob([piece as Uint8Array<ArrayBuffer>]))
      setBytes((sum) => sum + piece.length)
    })
    saveParts(name, parts)
    onClose()
  }

  return (
    <Sheet title="Export" onClose={onClose}>
      <div class="group">
        {FORMATS.map(({ format, icon: Icon, label, use }) => (
          <button key={format} class="row" disabled={busy} onClick={() => run(() => save(format))}>
            <Icon />
            <span class="row-text">
              {label}
              <small class="muted">{use}</small>
            </span>
          </button>
        ))}
      </div>
      <Failure message={error} />
      {busy && <Loading label={`Exporting, ${size(bytes)} so far`} />}
    </Sheet>
  )
}
