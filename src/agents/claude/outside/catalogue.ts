// Finds session files, and says what each is about without reading it whole.
import { stat, type FileHandle } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { Described, Listed } from '../../../../schemas/external-sessions.ts'
import { openUserFile, OwnFiles } from '../../../../lib/node/own-files.ts'
import { namesIn } from '../../../../lib/node/paths.ts'
import { chunksOf } from './lines.ts'
import { wordsOf, type FileRow } from './words.ts'

const HEAD_BYTES = 16 * 1024
const TAIL_BYTES = 64 * 1024
const TITLE = Buffer.from('Title":')
/** An id becomes a path and an argument, so it holds nothing that either would act on. */
const SESSION_FILE = /^(?!agent-)\w[\w-]{0,199}\.jsonl$/

/** Subagents and long outputs are in a folder named like the session's file. */
export const folderOf = (sessionFile: string) => sessionFile.slice(0, -'.jsonl'.length)

export async function fileStats(path: string) {
  const stats = await stat(path).catch(() => undefined)
  return stats?.isFile() ? stats : undefined
}

/** Claude Code repeats a session's name near the end of its file. */
function nameIn(tail: Buffer) {
  const names = new Map<string, string>()
  // The needle starts at the capital T, because `indexOf` is quicker when its first byte is rare.
  for (let at = tail.indexOf(TITLE); at >= 0; at = tail.indexOf(TITLE, at + 1)) {
    const field = tail.toString('utf8', Math.max(0, at - '"custom'.length), at + 2048)
    const [, kind, name] = /^.{0,6}"(custom|ai)Title": ?("(?:[^"\\]|\\.)+")/.exec(field) ?? []
    if (kind && name) names.set(kind, name)
  }
  return attempt(() => (names.size > 0 ? (JSON.parse(names.get('custom') ?? names.get('ai')!) as string) : undefined))
}

function attempt<Result>(read: () => Result) {
  try {
    return read()
  } catch {
    return undefined
  }
}

/** Reads up to the first prompt or reply. A file with nothing but commands such as /clear is no conversation. */
async function openingOf(file: FileHandle, size: number): Promise<Described | undefined> {
  let cwd: string | undefined
  let title = ''
  for await (const lines of chunksOf(file, 0, size, HEAD_BYTES)) {
    for (const line of lines) {
      const row = line.row as FileRow | undefined
      if (!row || row.isSidechain) continue
      if (typeof row.cwd === 'string') cwd ||= row.cwd
      const words = attempt(() => wordsOf(row))
      if (words?.type === 'user_message') title = words.text || 'An attachment'
      if (cwd && (row.type === 'assistant' || /^[^/!]/.test(title))) return { cwd, title }
    }
  }
  return undefined
}

/** For one listing. Its files share a few buffers, since one for each would keep the garbage collector busy. */
function describer() {
  const own = new OwnFiles()
  const spare: Buffer[] = []
  return async function describe(path: string, size: number) {
    const file = await openUserFile(path, { own })
    const buffer = spare.pop() ?? Buffer.allocUnsafe(TAIL_BYTES)
    const [opening, { bytesRead }] = await Promise.all([
      openingOf(file, size),
      file.read(buffer, 0, TAIL_BYTES, Math.max(0, size - TAIL_BYTES)),
    ]).finally(() => file.close())
    const name = nameIn(buffer.subarray(0, bytesRead))
    spare.push(buffer)
    return opening && { ...opening, title: name ?? opening.title }
  }
}

/** Of several files with one id, which a moved or copied project leaves, the newest counts. */
async function newestOf(paths: string[]) {
  const found = await Promise.all(paths.map(async (path) => ({ path, stats: await fileStats(path) })))
  const newest = new Map<string, { path: string; size: number; updatedAt: number }>()
  for (const { path, stats } of found) {
    const id = basename(path, '.jsonl')
    if (stats && stats.mtimeMs > (newest.get(id)?.updatedAt ?? -Infinity))
      newest.set(id, { path, size: stats.size, updatedAt: stats.mtimeMs })
  }
  return newest
}

const foldersIn = async (projects: string) => (await namesIn(projects)).map((name) => join(projects, name))

export async function listSessions(projects: string): Promise<Listed[]> {
  const inFolder = async (folder: string) =>
    (await namesIn(folder)).flatMap((name) => (SESSION_FILE.test(name) ? join(folder, name) : []))
  const paths = await Promise.all((await foldersIn(projects)).map(inFolder))
  const describe = describer()
  return [...(await newestOf(paths.flat()))].map(([agentSessionId, { path, size, updatedAt }]) => ({
    agentSessionId,
    updatedAt,
    // One file that has gone, or is not ours to read, must not cost the list.
    describe: () => describe(path, size).catch(() => undefined),
  }))
}

/** A folder's name does not tell which project it is for, so each is tried. */
export async function locate(projects: string, id: string) {
  const name = `${id}.jsonl`
  if (!SESSION_FILE.test(name)) return undefined
  return (await newestOf((await foldersIn(projects)).map((folder) => join(folder, name)))).get(id)?.path
}
