import { t } from '../../../lib/i18n/index.ts'
import { errorText } from '../language/errors.ts'
import { IconButton, IconLink, ShowMore } from '../ui/buttons.tsx'
import { Columns2, FileCheck, FileQuestionMark, FolderOpen, Rows2, RefreshCw } from 'lucide-preact'
import { useMemo, useState } from 'preact/hooks'
import { mergedNote, noChanges, whyLeftOut } from '../../../lib/display/changes.ts'
import { baseName, size, sentences } from '../../../lib/display/format.ts'
import type { ChangedFile, Changes, ChangesQuery, HoldfastError } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { Counts } from '../text/diff.tsx'
import { useLoad } from '../ui/async.ts'
import { Bar } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { isPicturePath } from '../files/kinds.ts'
import { Picture } from '../files/picture.tsx'
import { fileLink, folderLink } from './link.ts'
import { useQuoting, type Quoting } from './quoting.tsx'
import { safeText } from '../../../lib/safe-text.ts'
import { Fold } from '../ui/fold.tsx'
import { Lines, whyOmitted } from './lines.tsx'
import { stretchesOf } from './stretches.ts'
import { wide } from './wide.ts'
import { appStore } from '../servers.ts'
import { redirect } from '../location.ts'

/** Up to this much is shown open. More is easier to take in as a list. */
const SMALL = { files: 8, lines: 300 }
const STEP = 100

const sum = (files: ChangedFile[], field: 'added' | 'removed') => files.reduce((all, file) => all + file[field], 0)

interface ViewProps extends Pick<ScreenProps, 'server' | 'id'> {
  view: ChangesQuery
  quoting: Quoting
  split: boolean
}

type FileProps = ViewProps & { file: ChangedFile }

const statuses = (): Partial<Record<string, string>> => ({
  added: t('file::New'),
  deleted: t('Deleted'),
  renamed: t('Renamed'),
})

/** What to say of a file that has no lines to show. */
function summaryOf({ omitted, added, removed, status, bytes, bytesBefore }: ChangedFile) {
  const sizes = [bytesBefore, bytes].flatMap((each) => (each === undefined ? [] : size(each))).join(' → ')
  if (omitted) return [whyOmitted(omitted), sizes].filter(Boolean).join(' · ')
  if (added + removed > 0) return undefined
  if (status === 'modified') return t('Only its mode, encoding or line ends changed')
  return status === 'renamed' ? t('Its text is the same') : t('Empty')
}

function Pictures({ server, id, view, file: { path, from = path, status } }: FileProps) {
  const side = (side: 'before' | 'after', label: string, name: string) => (
    <figure>
      <figcaption>{label}</figcaption>
      <Picture
        source={(write) => server.client.version(id, { ...view, path: name, side }, write)}
        path={name}
        alt={
          side === 'before'
            ? t('{name}, before', { name: baseName(name) })
            : t('{name}, after', { name: baseName(name) })
        }
      />
    </figure>
  )
  return (
    <div class="picture-diff">
      {status !== 'added' && side('before', t('Before'), from)}
      {status !== 'deleted' && side('after', t('After'), path)}
    </div>
  )
}

function Body({ server, id, view, file, quoting, split }: FileProps) {
  const summary = summaryOf(file)
  const [opened, setOpened] = useState(new Set<number>())
  const text = opened.size > 0 || undefined
  const diff = useLoad(() => (summary ? undefined : server.client.diff(id, { ...file, ...view, text })), [file, text])
  const stretches = useMemo(() => diff.value && stretchesOf(diff.value, opened), [diff.value, opened])
  const expand = (first: number, last: number) =>
    setOpened(new Set([...opened, ...Array.from({ length: last - first + 1 }, (_, index) => first + index)]))
  const twoSided = file.status === 'modified' || file.status === 'renamed'
  const note = summary ?? (diff.value?.truncated && t('The rest of this diff is too long to show'))
  const viewable = file.status !== 'deleted'
  return (
    <>
      {isPicturePath(file.path) && file.omitted !== 'too_large' && (
        <Pictures key={JSON.stringify(file)} {...{ server, id, view, file, quoting, split }} />
      )}
      {!summary && <Progress of={diff} />}
      {!summary && stretches && (
        <Lines path={file.path} stretches={stretches} quoting={quoting} split={split && twoSided} expand={expand} />
      )}
      {(note || viewable) && (
        <p class="file-note">
          <span>{note}</span>
          {viewable && <a href={fileLink(server, id, file.path)}>{t('View file')}</a>}
        </p>
      )}
    </>
  )
}

const startsFolded = ({ status, generated }: ChangedFile) => status === 'deleted' || generated

function FileChange({ open, ...props }: FileProps & { open: boolean }) {
  const { path, from, status, omitted, generated } = props.file
  const folders = path.split('/')
  const name = folders.pop()!
  const where = [folders.join('/'), from && t('from {path}', { path: from })].filter(Boolean).join(' · ')
  const summary = (
    <>
      <span class="row-text">
        <b>{safeText(name)}</b>
        {where && <small>{safeText(where)}</small>}
      </span>
      {generated && <small>{t('Generated')}</small>}
      {statuses()[status] && <span class={`badge ${status}`}>{statuses()[status]}</span>}
      {omitted === 'binary' ? <small>{t('Binary')}</small> : <Counts {...props.file} />}
    </>
  )
  return (
    <Fold class="changed-file" summary={summary} open={open && !startsFolded(props.file)}>
      <Body {...props} />
    </Fold>
  )
}

function Files({ changes, ...props }: ViewProps & { changes: Changes }) {
  const { files, more } = changes
  const [added, removed] = [sum(files, 'added'), sum(files, 'removed')]
  const read = files.filter((file) => !startsFolded(file))
  const [open] = useState(read.length <= SMALL.files && sum(read, 'added') + sum(read, 'removed') <= SMALL.lines)
  const [limit, setLimit] = useState(STEP)
  return (
    <section class="stack" aria-label={t('Changed files')}>
      <p class="review-total">
        <b>{t('{count, plural, one {# file} other {# files}}', { count: files.length })}</b>
        <Counts added={added} removed={removed} />
        <small>{t('Choose a line to quote it')}</small>
      </p>
      <div class="changed-files">
        {files.slice(0, limit).map((file) => (
          <FileChange key={file.path} {...props} file={file} open={open} />
        ))}
        <ShowMore left={files.length - limit} unit="file" onClick={() => setLimit(limit + 4 * STEP)} />
      </div>
      {more > 0 && (
        <p class="callout">
          {t('The list ends here. Up to {count, plural, one {# more file} other {# more files}} may have changed.', {
            count: more,
          })}
        </p>
      )}
    </section>
  )
}

const named = (path: string) => (path === '.' ? t('this whole folder') : path)

function LeftOut({ leftOut = [], moreLeftOut = 0, files }: Changes) {
  if (leftOut.length === 0) return null
  const summary = (
    <span class="clip">
      {t('Not compared: {paths}', { paths: safeText(leftOut.map(({ path }) => named(path)).join(', ')) })}
    </span>
  )
  return (
    <Fold class="left-out" summary={summary} open={files.length === 0}>
      <ul>
        {leftOut.map(({ path, reason }) => (
          <li key={path}>
            <code>{safeText(named(path))}</code> <small>{whyLeftOut(reason)}</small>
          </li>
        ))}
        {moreLeftOut > 0 && (
          <li>{t('And {count, plural, one {# more path} other {# more paths}}', { count: moreLeftOut })}</li>
        )}
      </ul>
    </Fold>
  )
}

/** Refusals that only say that a view does not apply here. */
const noView = (): Partial<Record<string, string>> => ({
  not_a_repository: t('This folder has no git'),
  no_base: t('No base branch'),
  turn_not_found: t('No turn yet'),
  no_checkpoints: t('No checkpoints'),
  checkpoint_gone: t('No checkpoint'),
})

function unavailable(error: HoldfastError) {
  const title = noView()[error.code]
  if (title) return { title, why: errorText(error) }
  throw error
}

function sameAs({ turn, scope }: ChangesQuery, { base }: Changes) {
  if (scope === 'uncommitted') return t('There is nothing to commit.')
  if (scope === 'base') return t('This branch adds nothing to {base}.', { base })
  return turn === undefined && !scope
    ? t('Every file is as it was when the session began.')
    : t('Every file is as it was when the turn began.')
}

function Listing({ changes, ...props }: ViewProps & { changes: Changes }) {
  const { files, more, exact, merged, leftOut, base } = changes
  const certain = exact && !merged && !leftOut
  return (
    <>
      {!exact && (
        <p class="callout">
          {sentences(
            safeText(errorText(changes.problem) ?? t('The start of this session was not recorded.')),
            t('These are the changes since the last commit before it.'),
          )}
        </p>
      )}
      {base && (
        <p class="review-note">{t('Since this branch left {base}, committed or not.', { base: safeText(base) })}</p>
      )}
      {files.length > 0 || more > 0 ? (
        <Files {...props} changes={changes} />
      ) : (
        <Empty icon={certain ? FileCheck : FileQuestionMark} title={noChanges(changes)}>
          {certain && <p>{safeText(sameAs(props.view, changes))}</p>}
        </Empty>
      )}
      {merged && <p class="review-note">{mergedNote(merged)}</p>}
      <LeftOut {...changes} />
    </>
  )
}

function View({ refreshed, ...props }: ViewProps & { refreshed: number }) {
  const { server, id, view } = props
  const session = server.session(id)
  const loaded = useLoad(
    () => server.client.changes(id, view).catch(unavailable),
    [refreshed, session?.running || session?.head],
  )
  const { value, error } = loaded
  return (
    <div class="scroll" aria-busy={loaded.loading}>
      <div class="review stack">
        <Progress of={loaded} />
        {value && 'files' in value && !(error && value.files.length === 0) && <Listing {...props} changes={value} />}
        {value && 'title' in value && (
          <Empty icon={FileQuestionMark} title={value.title}>
            <p>{safeText(value.why)}</p>
          </Empty>
        )}
      </div>
    </div>
  )
}

const tabs = () =>
  [
    ['last_turn', t('Last turn')],
    [undefined, t('Session')],
    ['uncommitted', t('Uncommitted')],
    ['base', t('Branch')],
  ] as const

function viewIn(query: URLSearchParams): ChangesQuery {
  if (query.has('turn')) return { turn: Number(query.get('turn')) }
  return { scope: tabs().find(([scope]) => scope === query.get('scope'))?.[0] }
}

export default function Review(props: ScreenProps) {
  const { server, id, query } = props
  const session = server.session(id)
  const view = viewIn(query)
  const { quoting, footer } = useQuoting(props)
  const [refreshed, setRefreshed] = useState(0)
  const [split, setSplit] = useState(() => appStore.get('split-diffs') === true)
  function toggleSplit() {
    setSplit(!split)
    appStore.set('split-diffs', !split)
  }
  return (
    <>
      <Bar
        title={view.turn === undefined ? t('Changes') : t('Changes in one turn')}
        subtitle={session && baseName(session.cwd)}
        back={server.link(`/s/${id}`)}
      >
        {wide.value && (
          <IconButton
            icon={split ? Rows2 : Columns2}
            label={split ? t('Unified view') : t('Split view')}
            onClick={toggleSplit}
          />
        )}
        <IconLink icon={FolderOpen} label={t('Files')} href={folderLink(server, id)} />
        <IconButton icon={RefreshCw} label={t('Refresh')} onClick={() => setRefreshed(refreshed + 1)} />
      </Bar>
      <div class="review-views" role="group" aria-label={t('Which changes')}>
        {tabs().map(([scope, label]) => (
          <button
            aria-pressed={view.turn === undefined && view.scope === scope}
            onClick={() => redirect(server.link(`/s/${id}/changes${scope ? `?scope=${scope}` : ''}`))}
          >
            {label}
          </button>
        ))}
      </div>
      <View key={JSON.stringify(view)} {...{ server, id, view, quoting, refreshed }} split={split && wide.value} />
      {footer}
    </>
  )
}
