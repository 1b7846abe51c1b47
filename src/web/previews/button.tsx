import { AppWindow } from 'lucide-preact'
import { useEffect, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { Client, HoldfastError } from '../../client/index.ts'
import type { Server } from '../server.ts'
import { IconButton } from '../ui/buttons.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { openPreview } from './open.ts'

/** A dev server often starts to listen just after its turn has ended, so the waits start short and then grow. */
const POLL_MS = { first: 1100, running: 4000, idle: 15_000 }

/** The ports that the session listens on, kept current while the page is visible. */
function usePorts(client: Client, id: string, running: boolean) {
  const [ports, setPorts] = useState<number[]>([])
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined
    let round = 0
    async function poll(wait: number) {
      const mine = round
      const list = await client.previews(id).catch((error: HoldfastError) => error)
      if (mine !== round) return
      if ('previews' in list) setPorts(list.previews.map(({ port }) => port))
      else if (!list.retry) return
      timer = setTimeout(poll, wait, Math.min(wait * 2, running ? POLL_MS.running : POLL_MS.idle))
    }
    function stop() {
      round++
      clearTimeout(timer)
    }
    function restart() {
      stop()
      if (!document.hidden) void poll(POLL_MS.first)
    }
    restart()
    document.addEventListener('visibilitychange', restart)
    return () => {
      stop()
      document.removeEventListener('visibilitychange', restart)
    }
  }, [id, running])
  return ports
}

export default function PreviewButton({ server, id, running }: { server: Server; id: string; running: boolean }) {
  const ports = usePorts(server.client, id, running)
  const [choosing, setChoosing] = useState(false)
  if (ports.length === 0) return null

  function choose(port: number) {
    setChoosing(false)
    void openPreview(server, id, { port })
  }
  return (
    <>
      <IconButton
        icon={AppWindow}
        label={t('Preview')}
        onClick={() => (ports.length > 1 ? setChoosing(true) : choose(ports[0]!))}
      />
      {choosing && (
        <Sheet title={t('Preview')} onClose={() => setChoosing(false)}>
          <div class="group">
            {ports.map((port) => (
              <button key={port} class="row" onClick={() => choose(port)}>
                <AppWindow /> {`localhost:${port}`}
              </button>
            ))}
          </div>
        </Sheet>
      )}
    </>
  )
}
