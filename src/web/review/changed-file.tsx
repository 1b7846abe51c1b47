import { size } from '../../../lib/display/format.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { ChangedFile } from '../../client/index.ts'
import type { ScreenProps } from '../server.ts'
import { Counts } from '../text/diff.tsx'
import { useLoad } from '../ui/async.ts'
import { Fold } from '../ui/fold.tsx'
import { Progress } from '../ui/states.tsx'
import { Lines } from './lines.tsx'
import { fileLink } from './link.ts'
import { whyOmitted } from './omitted.ts'
import type { Quoting } from './quoting.tsx'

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

export function FileChange({ open, ...props }: FileProps & { open: boolean }) {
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
