import { useEffect, useState } from 'preact/hooks'
import { Server } from './server.ts'
import { Pair } from './settings/pair.tsx'
import { Shell } from './shell.tsx'
import { Toasts } from './ui/toasts.tsx'

export function App({ url }: { url: string }) {
  const [server, setServer] = useState(() => Server.saved(url))
  const [unpaired, setUnpaired] = useState<{ unsent: number }>()

  useEffect(() => {
    if (!server) return
    void server.client
      .until((view) => view.unpaired)
      .then(() => server.forget())
      .finally(() => {
        setUnpaired({ unsent: server.client.view.unsent })
        setServer(undefined)
      })
  }, [server])

  return (
    <>
      {server ? (
        <Shell server={server} />
      ) : (
        <Pair url={url} unpaired={unpaired} onPaired={(paired) => setServer(new Server(url, paired))} />
      )}
      <Toasts />
    </>
  )
}
