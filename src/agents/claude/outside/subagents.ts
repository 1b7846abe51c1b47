// Which call started a subagent. Claude Code has said so in three ways: by a note beside the subagent's file, by the
// agent's id in the call's result, and, when its rows were in the session's own file, only by repeating the prompt.
import { createHash } from 'node:crypto'
import { readdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { openUserFile, readUserFile } from '../../../../lib/node/own-files.ts'
import { textOf } from '../translate.ts'
import { fileStats, folderOf } from './catalogue.ts'
import { chunksOf, using } from './lines.ts'
import type { FileRow } from './words.ts'

export const delegates = ({ name }: { name: string }) => name === 'Task' || name === 'Agent'

/** Stands for a prompt, of which a bookmark should keep no copy. */
export const digest = (prompt: string) => createHash('sha1').update(prompt).digest('base64')
export const digestOfRow = (row: FileRow) => digest(textOf(row.message?.content))

const subagentsOf = (sessionFile: string) => join(folderOf(sessionFile), 'subagents')

async function cueOf(path: string) {
  const note = await readUserFile(path.replace(/\.jsonl$/, '.meta.json')).catch(() => '{}')
  const { toolUseId } = JSON.parse(note) as { toolUseId?: string }
  if (toolUseId) return toolUseId
  return using(openUserFile(path), async (file, size) => {
    for await (const lines of chunksOf(file, 0, size, 16 * 1024))
      for (const { row } of lines) if (row) return digestOfRow(row as FileRow)
    return undefined
  })
}

export interface Unclaimed {
  path: string
  /** The id of the call that started it, or else the digest of its prompt. */
  cue?: string
}

/** The session's subagent files that have no call yet. */
export async function unclaimedFiles(sessionFile: string, claimed: (path: string) => boolean) {
  const folder = subagentsOf(sessionFile)
  const found: Unclaimed[] = []
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const path = join(folder, name)
    if (/(^|[\\/])agent-[\w-]+\.jsonl$/.test(name) && !claimed(path) && (await fileStats(path)))
      found.push({ path, cue: await cueOf(path).catch(() => undefined) })
  }
  return found
}

/** Where the subagent that this result names is recorded, or will be. */
export async function fileNamedBy(sessionFile: string, agentId: string) {
  const beside = join(dirname(sessionFile), `agent-${agentId}.jsonl`)
  return (await fileStats(beside)) ? beside : join(subagentsOf(sessionFile), `agent-${agentId}.jsonl`)
}

export function agentIdOf({ toolUseResult }: FileRow) {
  const { agentId } = Object(toolUseResult) as { agentId?: unknown }
  return typeof agentId === 'string' && /^[\w-]{1,200}$/.test(agentId) ? agentId : undefined
}
