import { servers } from './servers.ts'
import { Pair } from './settings/pair.tsx'
import { Shell } from './shell.tsx'
import { useCell } from './ui/store.ts'
import { Toasts } from './ui/toasts.tsx'

export const App = () => (
  <>
    {useCell(servers).length ? <Shell /> : <Pair />}
    <Toasts />
  </>
)
