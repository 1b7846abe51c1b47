import { Eye, Link2, TriangleAlert } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { browserName } from '../../../lib/display/browser.ts'
import { dateTime, timeOfDay } from '../../../lib/display/format.ts'
import { t } from '../../../lib/i18n/index.ts'
import { DEFAULT_SHARE_HOURS } from '../../../schemas/share-token.ts'
import type { Share, ShareLink } from '../../client/index.ts'
import type { Server } from '../server.ts'
import type { SessionProps } from '../sessions/menu.tsx'
import { Code } from '../text/code.tsx'
import { useAction } from '../ui/async.ts'
import { rich } from '../ui/rich.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { Failure, Progress } from '../ui/states.tsx'
import { useShares } from './use-shares.ts'
import './sharing.css'

const HOURS = [1, 8, DEFAULT_SHARE_HOURS, 7 * 24, 30 * 24]

const lengthOf = (hours: number) =>
  hours < 24
    ? t('{hours, plural, one {# hour} other {# hours}}', { hours })
    : t('{days, plural, one {# day} other {# days}}', { days: hours / 24 })

function NewLink({ server, session, onMade }: Omit<SessionProps, 'onClose'> & { onMade: (made: ShareLink) => void }) {
  const [hours, setHours] = useState(DEFAULT_SHARE_HOURS)
  const [name, setName] = useState('')
  const { busy, error, submit } = useAction()
  return (
    <form class="stack" onSubmit={submit(() => server.client.createShare(session.id, { hours, name }).then(onMade))}>
      <div class="callout share-warning">
        <TriangleAlert />
        <p>
          {t(
            'Anyone with the link can read the whole transcript, past and future: every message, attachment and command, with any secret in its output.',
          )}
        </p>
      </div>
      <p class="muted">{t('They cannot send anything, open your files or see other sessions.')}</p>
      <div class="share-fields">
        <label class="field">
          <span>{t('For whom (optional)')}</span>
          <input
            class="input"
            maxLength={64}
            autocomplete="off"
            value={name}
            onInput={({ currentTarget }) => setName(currentTarget.value)}
          />
        </label>
        <label class="field">
          <span>{t('Expires after')}</span>
          <select class="input" value={hours} onChange={({ currentTarget }) => setHours(Number(currentTarget.value))}>
            {HOURS.map((each) => (
              <option key={each} value={each}>
                {lengthOf(each)}
              </option>
            ))}
          </select>
        </label>
      </div>
      <Failure message={error} />
      <button class="button primary" disabled={busy}>
        <Link2 /> {t('Create link')}
      </button>
    </form>
  )
}

const MadeLink = ({ server, made }: { server: Server; made: ShareLink }) => (
  <>
    <div class="share-link" tabIndex={-1} ref={takeFocus}>
      <Code code={made.link} title={t('Link to share')} wrap />
    </div>
    <p class="muted">{t('Copy it now: it is shown only this once.')}</p>
    {made.localOnly && (
      <div class="callout share-warning">
        <TriangleAlert />
        <p>
          {rich('It opens only on the server’s own computer. For others, <link>give the server an address</link>.', {
            link: (text) => <a href={server.link('/settings/phone')}>{text}</a>,
          })}
        </p>
      </div>
    )}
  </>
)

/** The button that had the focus has gone. */
const takeFocus = (element: HTMLElement | null) => element?.focus()

function LinkRow({ share, end }: { share: Share; end: () => Promise<unknown> }) {
  const { busy, error, run } = useAction()
  const name = share.name ?? t('Link from {time}', { time: dateTime(share.createdAt) })
  return (
    <li class="row share-row">
      <div class="row-text">
        {name}
        <small>{t('Until {time}', { time: dateTime(share.expiresAt) })}</small>
        {share.viewers.map(({ userAgent = '', address, since }, index) => (
          <small key={index} class="share-viewer">
            <Eye />
            {t('{browser} at {address}, since {time}', {
              browser: browserName(userAgent),
              address,
              time: timeOfDay(since),
            })}
          </small>
        ))}
        {share.viewers.length === 0 && <small>{t('Nobody is watching')}</small>}
        <Failure message={error} />
      </div>
      <button class="button" aria-label={t('End “{name}”', { name })} disabled={busy} onClick={() => run(end)}>
        {t('End')}
      </button>
    </li>
  )
}

export default function ShareSheet({ server, session, onClose }: SessionProps) {
  const list = useShares(server, session.id)
  const [made, setMade] = useState<ShareLink>()
  const shares = list.value?.shares ?? []

  async function end({ id }: Share) {
    await server.client.endShare(session.id, id)
    if (id === made?.id) setMade(undefined)
    list.reload()
  }
  function show(link: ShareLink) {
    setMade(link)
    list.reload()
  }
  return (
    <Sheet title={t('Share this session')} onClose={onClose}>
      {made ? <MadeLink server={server} made={made} /> : <NewLink server={server} session={session} onMade={show} />}
      {list.error && <Progress of={list} />}
      {shares.length > 0 && !list.error && (
        <section class="share-list">
          <h3 class="section-title">{t('Active links')}</h3>
          <ul class="group plain-list">
            {shares.map((share) => (
              <LinkRow key={share.id} share={share} end={() => end(share)} />
            ))}
          </ul>
        </section>
      )}
    </Sheet>
  )
}
