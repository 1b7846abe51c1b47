import { closeSync, createReadStream, fstatSync, fsyncSync, openSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import type { JournalLine } from '../../schemas/keeper.ts'
import { joinLines, lineSplitter, type Line } from './lines.ts'

/** Adds lines so that they survive a power cut, or throws and adds none. */
export function appendToJournal(path: string, lines: Line[]) {
  const file = openSync(path, 'a', 0o600)
  const { size } = fstatSync(file)
  try {
    // The newline keeps these apart from a line that was torn by a crash.
    writeFileSync(file, joinLines(['\n', ...lines]))
    fsyncSync(file)
    if (size === 0) syncFolder(dirname(path))
  } catch (error) {
    // By its path, since Windows will not cut a file through a handle that appends.
    truncateSync(path, size)
    throw error
  } finally {
    closeSync(file)
  }
}

export function syncFolder(path: string) {
  if (process.platform === 'win32') return
  const folder = openSync(path, 'r')
  try {
    fsyncSync(folder)
  } finally {
    closeSync(folder)
  }
}

/** The whole lines of a journal, each with its length. */
export async function readJournal(path: string) {
  const split = lineSplitter()
  const lines: { message: JournalLine; size: number }[] = []
  try {
    for await (const chunk of createReadStream(path)) lines.push(...split(chunk).flatMap(parseUnlessTorn))
  } catch (error) {
    // Any other failure must not pass for "the agent got no prompt".
    const { code } = error as NodeJS.ErrnoException
    if (code !== 'ENOENT' && code !== 'ENOTDIR') throw error
  }
  return lines
}

function parseUnlessTorn(line: Line) {
  try {
    return [{ message: JSON.parse(line.toString()) as JournalLine, size: line.length }]
  } catch {
    return []
  }
}
