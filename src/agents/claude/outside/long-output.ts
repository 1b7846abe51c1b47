// Claude Code saves a long tool output in a file, and gives only a preview in `<persisted-output>`, or for an MCP tool
// its length. This puts the whole back. A tool can print the same words, so their path only picks among the session's
// own outputs, and the file must fit what they say of it.
import { lstat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { openUserFile } from '../../../../lib/node/own-files.ts'
import { MAX_AGENT_LINE_BYTES } from '../../../../schemas/limits.ts'
import { textOf, type Row } from '../translate.ts'
import { configFolder } from '../trust.ts'

const PREVIEW = /^<persisted-output>\n([^\n]*? saved to: ([^\n]+))\n\nPreview \([^\n]*\):\n(.*?)\n<\/persisted-output>/s
const MCP_NOTE = /^Error: result \(([\d,]+) characters[^\n]*?(Output has been saved to ([^\n]+))\.\n/
/** So much of the preview must be how the file begins. A real one is several times as long. */
const PROOF_LENGTH = 200
/** As JSON. The rest of an event's room is for its other fields. */
const MAX_OUTPUT_BYTES = MAX_AGENT_LINE_BYTES - 1024 * 1024

async function readOutput(sessionFolder: string, name: string): Promise<Saved | undefined> {
  const folder = join(sessionFolder, 'tool-results')
  const path = join(folder, name)
  const [outer, inner, own] = await Promise.all([lstat(sessionFolder), lstat(folder), lstat(path)])
  if (!outer.isDirectory() || !inner.isDirectory() || !own.isFile()) return undefined
  const file = await openUserFile(path, { followLink: false })
  let [text, room] = ['', MAX_OUTPUT_BYTES]
  // The stream closes the file.
  for await (const chunk of file.createReadStream({ encoding: 'utf8' }) as AsyncIterable<string>) {
    if ((room -= Buffer.byteLength(JSON.stringify(chunk))) < 0) return { text, cut: true }
    text += chunk
  }
  return { text, cut: false }
}

interface Saved {
  text: string
  cut: boolean
}

/** What a result says of its file. `rest` is whatever else it has to show. */
function referenceIn(shown: string) {
  const [tag, heading, path, preview] = PREVIEW.exec(shown) ?? []
  if (tag && path && preview) {
    const proof = preview.trimStart().slice(0, PROOF_LENGTH)
    const fits = ({ text }: Saved) => proof.length === PROOF_LENGTH && text.trimStart().startsWith(proof)
    return { path, heading, fits, rest: shown.slice(tag.length) }
  }
  const [, count, sentence, file] = MCP_NOTE.exec(shown) ?? []
  if (!count || !file) return undefined
  const length = Number(count.replaceAll(',', ''))
  const fits = ({ text, cut }: Saved) => (cut ? text.length < length : text.length === length)
  return { path: file, heading: sentence, fits, rest: '' }
}

const resultsIn = ({ type, message }: Row) =>
  type === 'user' && Array.isArray(message?.content) ? message.content.filter((block) => block?.tool_use_id) : []

export const hasPreview = (row: Row) =>
  resultsIn(row).some(({ content }) => {
    const text = Array.isArray(content) ? content[0]?.text : content
    return typeof text === 'string' && (PREVIEW.test(text) || MCP_NOTE.test(text))
  })

/** Changes the row. `folderIn` gives the session's folder, from the name of the project that the preview names. */
export async function expandPreviews(row: Row, folderIn: (project: string) => string) {
  for (const block of resultsIn(row)) {
    const reference = referenceIn(textOf(block.content))
    if (!reference) continue
    const { path, heading, fits, rest } = reference
    const named = dirname(dirname(path))
    const folder = folderIn(basename(dirname(named)))
    if (basename(named) !== basename(folder)) continue
    const saved = await readOutput(folder, basename(path)).catch(() => undefined)
    if (!saved || !fits(saved)) continue
    const mark = saved.cut ? `\n[The rest is too long to keep here. ${heading}]` : ''
    const others = Array.isArray(block.content) ? block.content.filter(({ type }) => type !== 'text') : []
    block.content = [{ type: 'text', text: saved.text + mark + rest }, ...others]
  }
}

/** For a message from a running Claude Code. */
export async function expandLivePreviews(message: { session_id?: string }) {
  const { session_id: id } = message
  if (!id || !hasPreview(message as Row)) return
  await expandPreviews(message as Row, (project) => join(configFolder(process.env), 'projects', project, id))
}
