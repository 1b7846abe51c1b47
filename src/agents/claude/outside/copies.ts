// Holdfast's copy of a session's files. Claude Code deletes its own after `cleanupPeriodDays`, and cannot resume without
// them. The copy is laid out like its `projects` folder. The SDK's `sessionStore` would miss what a terminal writes.
import { constants } from 'node:fs'
import { lstat, mkdir, open, readdir, rename, rm, utimes, type FileHandle } from 'node:fs/promises'
import { dirname, join, relative } from 'node:path'
import { openUserFile } from '../../../../lib/node/own-files.ts'
import { fileStats, folderOf, locate } from './catalogue.ts'
import { CHUNK_BYTES, chunksOf, readAt, using } from './lines.ts'
import type { FileRow } from './words.ts'

const COMPARED_BYTES = 4096
/** Half of the shortest `cleanupPeriodDays`. */
const SAFE_AGE_MS = 12 * 3600_000

async function openToAppend(path: string) {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  return open(path, constants.O_RDWR | constants.O_CREAT | constants.O_APPEND | constants.O_NOFOLLOW, 0o600)
}

/** A link in the copy's place could lead to the server's database, which must not be opened. */
async function openCopy(path: string, opener: (path: string) => Promise<FileHandle> = open) {
  const stats = await lstat(path).catch(() => undefined)
  if (stats && (!stats.isFile() || stats.nlink > 1)) throw new Error(`${path} is not a plain file`)
  return opener(path)
}

async function append(target: FileHandle, source: FileHandle, from: number, to: number) {
  for (let at = from; at < to; at += CHUNK_BYTES)
    await target.appendFile(await readAt(source, at, Math.min(CHUNK_BYTES, to - at)))
}

/** How far two files agree, up to `length`. If both ends agree, one has only grown, and the middle is not read. */
async function sharedLength(a: FileHandle, b: FileHandle, length: number) {
  const agree = async (at: number, bytes: number) => (await readAt(a, at, bytes)).equals(await readAt(b, at, bytes))
  const edge = Math.min(COMPARED_BYTES, length)
  if ((await agree(0, edge)) && (await agree(length - edge, edge))) return length
  let shared = 0
  while (shared + CHUNK_BYTES < length && (await agree(shared, CHUNK_BYTES))) shared += CHUNK_BYTES
  return shared
}

async function firstMessage(file: FileHandle, size: number) {
  for await (const lines of chunksOf(file, 0, size))
    for (const { row } of lines) if (row && 'parentUuid' in row) return row as FileRow
  return undefined
}

/**
 * How Claude Code's file stands to the copy. `behind`: it is only the copy's beginning. `remnant`: it was deleted under
 * a running process, which has made it again with only the later rows. `current`: it is the one to keep.
 */
async function compare(own: FileHandle, ownSize: number, copy: FileHandle, copySize: number) {
  const shared = await sharedLength(own, copy, Math.min(ownSize, copySize))
  if (shared === copySize) return { shared, state: 'current' as const }
  if (shared === ownSize) return { shared, state: 'behind' as const }
  const [first, firstCopied] = await Promise.all([firstMessage(own, ownSize), firstMessage(copy, copySize)])
  const headless = first?.uuid !== firstCopied?.uuid && first?.parentUuid !== null
  return { shared, state: headless ? ('remnant' as const) : ('current' as const) }
}

async function isCopied(ownPath: string, copyPath: string) {
  const [own, copy] = await Promise.all([fileStats(ownPath), fileStats(copyPath)])
  return !own || (own.size === copy?.size && Math.abs(own.mtimeMs - copy.mtimeMs) < 1)
}

async function saveFile(ownPath: string, copyPath: string) {
  await using(openUserFile(ownPath), async (own) => {
    const { size, mtimeMs } = await own.stat()
    await using(openCopy(copyPath, openToAppend), async (copy, copySize) => {
      const { shared, state } = await compare(own, size, copy, copySize)
      if (state !== 'current') return
      // Windows does not truncate through a descriptor that appends.
      if (shared < copySize) await using(open(copyPath, 'r+'), (file) => file.truncate(shared))
      await append(copy, own, shared, size)
      await copy.datasync()
      await utimes(copyPath, mtimeMs / 1000, mtimeMs / 1000)
    })
  })
}

/** Adds to Claude Code's file what only the copy has. No row of its own is lost. */
async function restoreFile(ownPath: string, copyPath: string) {
  const exists = await fileStats(ownPath)
  if (exists && (await isCopied(ownPath, copyPath))) return
  await using(openCopy(copyPath), async (copy, copySize) => {
    async function writeCopy(target: FileHandle, from: number) {
      await append(target, copy, from, copySize)
      // A backup can catch half a line, which would spoil the next row.
      const last = (await readAt(copy, Math.max(0, copySize - 1), 1)).toString()
      if (ownPath.endsWith('.jsonl') && last.trim()) await target.appendFile('\n')
    }
    if (!exists) return using(openToAppend(ownPath), (own) => writeCopy(own, 0))
    await using(openUserFile(ownPath), async (own, ownSize) => {
      const { state } = await compare(own, ownSize, copy, copySize)
      if (state === 'behind') await using(openToAppend(ownPath), (target) => writeCopy(target, ownSize))
      if (state !== 'remnant') return
      const joinedPath = `${ownPath}.joined`
      await rm(joinedPath, { force: true })
      await using(open(joinedPath, 'wx', 0o600), async (joined) => {
        await writeCopy(joined, 0)
        await append(joined, own, 0, ownSize)
      })
      await rename(joinedPath, ownPath)
    })
  })
}

/** The plain files in a folder and below it, by their paths from there. Links are not followed. */
async function filesIn(folder: string): Promise<string[]> {
  if (!(await lstat(folder).catch(() => undefined))?.isDirectory()) return []
  const files = []
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isFile()) files.push(entry.name)
    else files.push(...(await filesIn(join(folder, entry.name))).map((name) => join(entry.name, name)))
  }
  return files
}

export const copiesIn = (folder: string) => join(folder, 'claude-projects')

/** Brings the copy in `folder` up to date. */
export async function saveSession(projects: string, id: string, folder: string) {
  const copies = copiesIn(folder)
  const saved = await locate(copies, id)
  // This runs at every poll, so the other projects are searched only if it has moved.
  const usual = saved && join(projects, relative(copies, saved))
  const own = usual && (await fileStats(usual)) ? usual : await locate(projects, id)
  if (!own) return
  const copy = saved ?? join(copies, relative(projects, own))
  if (await isCopied(own, copy)) return
  await saveFile(own, copy)
  for (const name of await filesIn(folderOf(own))) {
    const paths = [join(folderOf(own), name), join(folderOf(copy), name)] as const
    if (!(await isCopied(...paths))) await saveFile(...paths)
  }
}

/** Gives Claude Code what it lacks of the copy in `folder`, so that it can resume. */
export async function restoreSession(projects: string, id: string, folder: string) {
  const copies = copiesIn(folder)
  const [copy, found] = await Promise.all([locate(copies, id), locate(projects, id)])
  const own = found ?? (copy && join(projects, relative(copies, copy)))
  if (!own || !copy) return
  await restoreFile(own, copy)
  for (const name of await filesIn(folderOf(copy)))
    await restoreFile(join(folderOf(own), name), join(folderOf(copy), name))
}

/** Claude Code cleans up as it starts, which could take an old file from under the very process that resumes it. */
export async function renewSession(projects: string, id: string) {
  const own = await locate(projects, id)
  const stats = own && (await fileStats(own))
  if (stats && Date.now() - stats.mtimeMs > SAFE_AGE_MS) await utimes(own, new Date(), new Date())
}
