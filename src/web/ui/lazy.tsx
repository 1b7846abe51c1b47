import type { ComponentType } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import { Failure } from './states.tsx'

/** A component whose code is fetched when it is first shown, or before that by its `preload`. */
export function lazy<Props extends object>(load: () => Promise<{ default: ComponentType<Props> }>) {
  let Loaded: ComponentType<Props> | undefined
  /** Resolves with whether the code is here. */
  const preload = () =>
    load().then(
      (module) => !!(Loaded = module.default),
      () => false,
    )
  function Lazy(props: Props) {
    const [arrived, setArrived] = useState<boolean>()
    useLayoutEffect(() => void (Loaded ?? preload().then(setArrived)), [])
    if (Loaded) return <Loaded {...props} />
    if (arrived === undefined) return null
    // A browser remembers a failed import until the page is loaded again.
    return <Failure message={t('This part of the app did not load.')} retry={() => location.reload()} />
  }
  return Object.assign(Lazy, { preload })
}
