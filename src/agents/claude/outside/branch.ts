// Going back. Claude Code only appends to a session's file, so a beginning of that file is the session as it once was.
// Unlike the SDK's `resumeSessionAt`, a copy of it exists before the next message, so it can be handed back and forked.
import { randomUUID } from 'node:crypto'
import { mkdir, open, realpath, rename, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import type { BranchRequest } from '../../../../schemas/external-sessions.ts'
import { openUserFile } from '../../../../lib/node/own-files.ts'
import { locate } from './catalogue.ts'
import { copiesIn } from './copies.ts'
import { chunksOf, using } from './lines.ts'
import { Rows } from './rows.ts'
import type { FileRow } from './words.ts'

/** These can hold a message from beyond the cut. */
const LEFT_OUT = new Set(['queue-operation', 'last-prompt'])
/** Claude Code shortens a longer name in a way of its own. */
const MAX_PROJECT_NAME = 200

/** The kept beginning of a file: its length, and the newest position of the log that it has. */
interface Beginning {
  path: string
  bytes: number
  pos: number
}

const eventsOf = (rows: Rows, row: FileRow) =>
  (rows.read(row) ?? []).filter(({ type, parent }) => type !== 'turn_end' && parent === undefined)

const beginningOf = (path: string, { positionOf, isKept }: BranchRequest) =>
  using(openUserFile(path), async (file, size) => {
    const rows = new Rows()
    const beginning: Beginning = { path, bytes: 0, pos: 0 }
    for await (const lines of chunksOf(file, 0, size)) {
      for (const line of lines) {
        const row = line.row as FileRow | undefined
        if (typeof row?.uuid !== 'string') continue
        const positions = [{ key: row.uuid }, ...eventsOf(rows, row)].flatMap((event) => positionOf(event) ?? [])
        if (!row.isSidechain && !positions.every(isKept)) return beginning
        beginning.bytes = line.end
        if (!row.isSidechain) beginning.pos = Math.max(beginning.pos, ...positions)
      }
    }
    return beginning
  })

/** A session has a file for each `/clear` and each rewind. This finds the one that has most of what is kept. */
async function longestBeginning(projects: string, request: BranchRequest) {
  let best: Beginning | undefined
  for (const id of request.agentSessionIds) {
    for (const folder of [copiesIn(request.folder), projects]) {
      const path = await locate(folder, id)
      const beginning = path && (await beginningOf(path, request))
      if (beginning && beginning.pos > (best?.pos ?? 0)) best = beginning
      if (best && best.pos >= request.lastPos) return best
    }
  }
  return best
}

async function writeCopy({ path, bytes }: Beginning, target: string, sessionId: string) {
  await using(openUserFile(path), (source) =>
    using(open(target, 'wx', 0o600), async (copy) => {
      for await (const lines of chunksOf(source, 0, bytes)) {
        let text = ''
        for (const { row } of lines) {
          if (!row || LEFT_OUT.has((row as FileRow).type)) continue
          text += `${JSON.stringify('sessionId' in row ? { ...row, sessionId } : row)}\n`
        }
        await copy.appendFile(text)
      }
      await copy.datasync()
    }),
  )
}

/** The new session is written only to Holdfast's copies, so Claude Code never lists one that came to nothing. */
export async function branchSession(projects: string, request: BranchRequest) {
  const beginning = await longestBeginning(projects, request)
  if (!beginning || beginning.pos < request.neededPos) return undefined
  const { folder, cwd } = request.target
  const name = (await realpath(cwd).catch(() => cwd)).replace(/[^a-zA-Z0-9]/g, '-')
  const project = name.length > MAX_PROJECT_NAME ? basename(dirname(beginning.path)) : name
  const id = randomUUID()
  const path = join(copiesIn(folder), project, `${id}.jsonl`)
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  try {
    await writeCopy(beginning, `${path}.new`, id)
    await rename(`${path}.new`, path)
  } finally {
    await rm(`${path}.new`, { force: true })
  }
  return id
}
