import { Braces, FileText } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { ExportFormat } from '../../client/index.ts'
import type { Source } from '../files/download.ts'
import { SaveSheet } from '../files/save.tsx'
import type { SessionProps } from '../sessions/menu.tsx'
import { Sheet } from '../ui/sheet.tsx'

const formats = () =>
  [
    { format: 'markdown', icon: FileText, label: t('Markdown'), use: t('To read or share') },
    { format: 'ndjson', icon: Braces, label: t('NDJSON'), use: t('Every event, for programs') },
  ] as const

export default function Export({ server, session, onClose }: SessionProps) {
  const [chosen, choose] = useState<ExportFormat>()
  if (chosen) {
    const source: Source = (write) => server.client.export(session.id, chosen, write)
    return <SaveSheet path={t('Export')} source={source} onClose={onClose} />
  }
  return (
    <Sheet title={t('Export')} onClose={onClose}>
      <div class="group">
        {formats().map(({ format, icon: Icon, label, use }) => (
          <button key={format} class="row" onClick={() => choose(format)}>
            <Icon />
            <span class="row-text">
              {label}
              <small class="muted">{use}</small>
            </span>
          </button>
        ))}
      </div>
    </Sheet>
  )
}
