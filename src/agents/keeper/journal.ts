import { closeSync, fstatSync, fsyncSync, openSync, truncateSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { JournalLine } from '../../../schemas/keeper.ts'

/** Adds lines so that they survive a power cut, or throws and adds none. */
export function appendToJournal(path: string, lines: string[]) {
  const file = openSync(path, 'a', 0o600)
  const { size } = fstatSync(file)
  try {
    // The newline keeps these apart from a line that was torn by a crash.
    writeFileSync(file, `\n${lines.join('')}`)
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

function syncFolder(path: string) {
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
  const text = await readFile(path, 'utf8').catch((error: NodeJS.ErrnoException) => {
    // Any other failure must not pass for "the agent got no prompt".
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return ''
    throw error
  })
  return text.split('\n').flatMap((line) => {
    try {
      return [{ message: JSON.parse(line) as JournalLine, size: line.length }]
    } catch {
      return []
    }
  })
}
