import { CircleAlert, type LucideIcon } from 'lucide-preact'
import type { ComponentChildren } from 'preact'
import { t } from '../../../lib/i18n/index.ts'
import type { Loaded } from './async.ts'

export const Spinner = () => <span class="spinner" aria-hidden="true" />

export const Loading = ({ label = t('Loading') }: { label?: string }) => (
  <p class="loading" role="status">
    <Spinner /> {label}…
  </p>
)

export function Failure({ message, retry }: { message?: string; retry?: () => void }) {
  if (!message) return null
  return (
    <div class="callout error" role="alert">
      <CircleAlert />
      <p>{message}</p>
      {retry && (
        <button type="button" class="link" onClick={retry}>
          {t('Retry')}
        </button>
      )}
    </div>
  )
}

/** The loading and error states of a `useLoad`. */
export function Progress({ of }: { of: Loaded<unknown> }) {
  if (of.error) return <Failure message={of.error} retry={of.reload} />
  return of.loading && of.value === undefined ? <Loading /> : null
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon
  title: string
  children?: ComponentChildren
}) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  )
}
