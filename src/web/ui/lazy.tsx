import type { ComponentType } from 'preact'
import { t } from '../../../lib/i18n/index.ts'
import { useLoad } from './async.ts'
import { Failure } from './states.tsx'

/** A component whose code is fetched when it is first shown. */
export function lazy<Props extends object>(load: () => Promise<{ default: ComponentType<Props> }>) {
  let Loaded: ComponentType<Props> | undefined
  return function Lazy(props: Props) {
    const { error } = useLoad(() => (Loaded ? undefined : load().then((module) => void (Loaded = module.default))), [])
    if (Loaded) return <Loaded {...props} />
    // A browser remembers a failed import until the page is loaded again.
    return error ? <Failure message={t('This part of the app did not load.')} retry={() => location.reload()} /> : null
  }
}
