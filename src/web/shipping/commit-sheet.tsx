import { useState } from 'preact/hooks'
import { t } from '../../../lib/i18n/index.ts'
import type { GitState } from '../../../schemas/git.ts'
import { safeLine } from '../../../lib/safe-text.ts'
import type { SessionProps } from '../sessions/menu.tsx'
import { useLoad } from '../ui/async.ts'
import { Sheet } from '../ui/sheet.tsx'
import { Progress } from '../ui/states.tsx'
import type { Branch } from './use-branch.ts'

/** What the user wrote and unticked for a commit that has not been made, so that a failed hook loses neither. */
const edits = new Map<string, { head?: string; message?: string; left: string[] }>()

type Props = SessionProps & { branch: Branch }

const statusLabel = (status: string) =>
  ({
    added: t('added'),
    modified: t('modified'),
    deleted: t('deleted'),

    conflicted: t('conflicted'),
  })[status] ?? status

function Form({ server, session, branch, onClose, state }: Props & { state: GitState }) {
  const { files, head, uncommitted } = state
  const kept = edits.get(session.id)
  const [edit, setEdit] = useState(kept && kept.head === head ? kept : { head, left: [] })
  const change = (fields: Partial<typeof edit>) => {
    edits.set(session.id, { ...edit, ...fields })
    setEdit({ ...edit, ...fields })
  }
  const { message = state.draft ?? '', left } = edit
  const paths = files.map(({ path }) => path)
  const chosen = paths.filter((path) => !left.includes(path))
  const unlisted = uncommitted - files.length
  const all = chosen.length === paths.length
  const ready = !!message.trim() && (chosen.length > 0 || !!state.operation)
  const canPush = !!state.remote && state.branch !== state.base

  function commit(thenPush: boolean) {
    onClose()
    void branch.commit({ message, files: all && unlisted > 0 ? undefined : chosen }, thenPush)
  }
  return (
    <>
      <label class="field">
        <span>{t('Commit message')}</span>
        <textarea
          class="input"
          rows={5}
          maxLength={60_000}
          value={message}
          onInput={({ currentTarget }) => change({ message: currentTarget.value })}
        />
      </label>
      <div class="ship-files-head">
        <span class="section-title">
          {t('{chosen, number} of {count, plural, one {# file} other {# files}}', {
            count: uncommitted,
            chosen: all ? uncommitted : chosen.length,
          })}
        </span>
        <a class="link" href={server.link(`/s/${session.id}/changes?scope=uncommitted`)}>
          {t('Review')}
        </a>
        <button class="link" onClick={() => change({ left: all ? paths : [] })}>
          {all ? t('Select none') : t('Select all')}
        </button>
      </div>
      <div class="group ship-files">
        {files.map(({ path, status }) => (
          <label key={path} class="row">
            <input
              type="checkbox"
              checked={!left.includes(path)}
              onChange={({ currentTarget }) =>
                change({ left: currentTarget.checked ? left.filter((each) => each !== path) : [...left, path] })
              }
            />
            <span class="row-text">{safeLine(path)}</span>
            <small class={`file-${status}`}>{statusLabel(status)}</small>
          </label>
        ))}
        {unlisted > 0 && (
          <p class="row muted">
            {all
              ? t('{count, plural, one {# more file} other {# more files}}, included', { count: unlisted })
              : t('{count, plural, one {# more file} other {# more files}}, left out', { count: unlisted })}
          </p>
        )}
      </div>
      <div class="actions ship-actions">
        <button class={canPush ? 'button' : 'button primary'} disabled={!ready} onClick={() => commit(false)}>
          {t('Commit')}
        </button>
        {canPush && (
          <button class="button primary" disabled={!ready} onClick={() => commit(true)}>
            {t('Commit and push')}
          </button>
        )}
      </div>
    </>
  )
}

export default function CommitSheet(props: Props) {
  const { server, session, onClose } = props
  const asked = useLoad(() => server.client.git(session.id, { draft: true, local: true }), [])
  return (
    <Sheet title={t('Commit')} onClose={onClose}>
      <Progress of={asked} />
      {asked.value && <Form {...props} state={asked.value} />}
    </Sheet>
  )
}
