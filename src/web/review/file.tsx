import { FileX } from 'lucide-preact'
import { useMemo } from 'preact/hooks'
import { baseName, size } from '../../../lib/display/format.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { ScreenProps } from '../server.ts'
import { useLoad } from '../ui/async.ts'
import { CopyButton } from '../ui/buttons.tsx'
import { Bar } from '../ui/screen.tsx'
import { Empty, Progress } from '../ui/states.tsx'
import { Lines, whyOmitted } from './lines.tsx'
import { useQuoting } from './quoting.tsx'

const numbered = (text: string) =>
  text
    .replace(/\n$/, '')
    .split('\n')
    .map((line, index) => ({ kind: 'same' as const, text: line, number: index + 1 }))

function File({ path, ...props }: ScreenProps & { path: string }) {
  const { server, id, query } = props
  const file = useLoad(() => server.client.file(id, path), [])
  const { text, omitted, bytes = 0 } = file.value ?? {}
  const stretches = useMemo(() => text && [{ lines: numbered(text) }], [text])
  const { quoting, footer } = useQuoting(props)
  const back = server.link(query.get('from') === 'chat' ? `/s/${id}` : `/s/${id}/changes`)
  return (
    <>
      <Bar title={safeText(baseName(path))} subtitle={file.value && `${safeText(path)} · ${size(bytes)}`} back={back}>
        {text && <CopyButton text={text} label="Copy file" />}
      </Bar>
      <div class="scroll">
        {stretches ? (
          <Lines path={path} stretches={stretches} quoting={quoting} />
        ) : (
          <div class="review">
            <Progress of={file} />
            {file.value && <Empty icon={FileX} title={omitted ? whyOmitted(omitted) : 'This file is empty'} />}
          </div>
        )}
      </div>
      {footer}
    </>
  )
}

export default function FileScreen(props: ScreenProps) {
  const path = props.query.get('path') ?? ''
  return <File key={path} {...props} path={path} />
}
