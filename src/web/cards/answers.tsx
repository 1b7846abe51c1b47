import { listOf } from '../../../lib/display/format.ts'
import { safeText } from '../../../lib/safe-text.ts'

type Given = Record<string, string | string[]>

/** An imported session has the answers only in what Claude Code told its model. */
export const answersIn = (output = ''): Given =>
  Object.fromEntries(
    [...output.matchAll(/"([^\n]{1,1000}?)"="(.{0,4000}?)"(?=, "|\.|$)/gs)].map(([, asked, reply]) => [asked, reply]),
  )

/** What the user replied to each question. */
export function Answers({ answers = {} }: { answers?: Given }) {
  const given = Object.entries(answers)
  if (given.length === 0) return null
  return (
    <dl class="replied">
      {given.map(([question, reply]) => (
        <>
          <dt>{safeText(question)}</dt>
          <dd>{safeText(listOf([reply].flat()))}</dd>
        </>
      ))}
    </dl>
  )
}
