import { IconButton, ShowMore } from '../ui/buttons.tsx'
import { FileCheck, GitBranch, RefreshCw } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { baseName, count, size } from '../../../lib/display/format.ts'
import type { ChangedFile, Changes, HoldfastError } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { Counts } from '../text/diff.tsx'
import { useLoad } from '../ui/async.ts'
import { Bar } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { fileLink } from './link.ts'
import { useQuoting, type Quoting } from './quoting.tsx'
import { safeText } from '../../../lib/safe-text.ts'
import { Fold } from '../ui/fold.tsx'
import { Lines, whyOmitted } from './lines.tsx'

/** Up to this much is shown open. More is easier to take in as a list. */
const SMALL = { files: 8, lines: 300 }
const STEP = 100

const sum = (files: ChangedFile[], field: 'added' | 'removed') => files.reduce((all, file) => all + file[field], 0)

interface FileProps extends Pick<ScreenProps, 'server' | 'id'> {
  file: ChangedFile
  quoting: Quoting
}

const STATUS: Partial<Record<string, string>> = { added: 'New', deleted: 'Deleted', renamed: 'Renamed' }

/** What to say of a file that has no lines to show. */
function summaryOf({ omitted, added, removed, status, bytes, bytesBefore }: ChangedFile) {
  const sizes = [bytesBefore, bytes].flatMap((each) => (each === undefined ? [] : size(each))).join(' → ')
  if (omitted) return [whyOmitted(omitted), sizes].filter(Boolean).join(' · ')
  if (added + removed > 0) return undefined
  if (status === 'modified') return 'Only its mode, encoding or line ends changed'
  return status === 'renamed' ? 'Its text is the same' : 'Empty'
}

function Body({ server, id, file, quoting }: FileProps) {
  const summary = summaryOf(file)
  const diff = useLoad(() => (summary ? undefined : server.client.diff(id, file)), [file])
  const note = summary ?? (diff.value?.truncated && 'The rest of this diff is too long to show')
  const viewable = file.status !== 'deleted' && !file.omitted
  return (
    <>
      {!summary && <Progress of={diff} />}
      {!summary && diff.value && <Lines path={file.path} stretches={diff.value.hunks} quoting={quoting} />}
      {(note || viewable) && (
        <p class="file-note">
          <span>{note}</span>
          {viewable && <a href={fileLink(server, id, file.path)}>View file</a>}
        </p>
      )}
    </>
  )
}

function FileChange({ open, ...props }: FileProps & { open: boolean }) {
  const { path, from, status, omitted } = props.file
  const folders = path.split('/')
  const name = folders.pop()!
  const where = [folders.join('/'), from && `from ${from}`].filter(Boolean).join(' · ')
  const summary = (
    <>
      <span class="row-text">
        <b>{safeText(name)}</b>
        {where && <small>{safeText(where)}</small>}
      </span>
      {STATUS[status] && <span class={`badge ${status}`}>{STATUS[status]}</span>}
      {omitted === 'binary' ? <small>Binary</small> : <Counts {...props.file} />}
    </>
  )
  return (
    <Fold class="changed-file" summary={summary} open={open}>
      <Body {...props} />
    </Fold>
  )
}

function Files({ server, id, changes, quoting }: ScreenProps & { changes: Changes; quoting: Quoting }) {
  const { files, more } = changes
  const [added, removed] = [sum(files, 'added'), sum(files, 'removed')]
  const [open] = useState(files.length <= SMALL.files && added + removed <= SMALL.lines)
  const [limit, setLimit] = useState(STEP)
  return (
    <section class="stack" aria-label="Changed files">
      <p class="review-total">
        <b>{count(files.length, 'file')}</b>
        <Counts added={added} removed={removed} />
        <small>Choose a line to quote it</small>
      </p>
      <div class="changed-files">
        {files.slice(0, limit).map((file) => (
          <FileChange key={file.path} server={server} id={id} file={file} open={open} quoting={quoting} />
        ))}
        <ShowMore left={files.length - limit} unit="file" onClick={() => setLimit(limit + 4 * STEP)} />
      </div>
      {more > 0 && <p class="callout">The list ends here. Up to {count(more, 'more file')} may have changed.</p>}
    </section>
  )
}

function OpenFile({ server, id }: ScreenProps) {
  const [path, setPath] = useState('')
  function open(event: Event) {
    event.preventDefault()
    location.assign(fileLink(server, id, path.trim()))
  }
  return (
    <form class="open-file" onSubmit={open}>
      <input
        class="input"
        aria-label="Path of a file"
        placeholder="Any file, such as README.md"
        autocapitalize="none"
        spellcheck={false}
        value={path}
        onInput={({ currentTarget }) => setPath(currentTarget.value)}
      />
      <button class="button" disabled={!path.trim()}>
        View
      </button>
    </form>
  )
}

function withoutGit(error: HoldfastError) {
  if (error.code === 'not_a_repository') return null
  throw error
}

export default function Review(props: ScreenProps) {
  const { server, id } = props
  const session = server.session(id)
  const changes = useLoad(() => server.client.changes(id).catch(withoutGit), [session?.running])
  const { quoting, footer } = useQuoting(props)
  const { value } = changes
  return (
    <>
      <Bar title="Changes" subtitle={session && baseName(session.cwd)} back={server.link(`/s/${id}`)}>
        <IconButton icon={RefreshCw} label="Refresh" disabled={changes.loading} onClick={changes.reload} />
      </Bar>
      <div class="scroll">
        <div class="review stack">
          <Progress of={changes} />
          {value === null && (
            <Empty icon={GitBranch} title="This folder has no git">
              <p>
                Changes come from git. Run <code>git init</code> in the folder to see them here.
              </p>
            </Empty>
          )}
          {value?.exact === false && (
            <p class="callout">
              The start of this session was not recorded, so these are the changes since the last commit before it.
            </p>
          )}
          {value &&
            (value.files.length > 0 || value.more > 0 ? (
              <Files {...props} changes={value} quoting={quoting} />
            ) : (
              <Empty icon={FileCheck} title="No changes">
                <p>The folder is as it was when the session began.</p>
              </Empty>
            ))}
          {(value !== undefined || changes.error) && <OpenFile {...props} />}
        </div>
      </div>
      {footer}
    </>
  )
}
