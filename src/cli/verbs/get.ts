import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { basename } from 'node:path'
import type { Verb } from './run.ts'
import { save } from './save.ts'

/** A file's bytes could give orders to a terminal, so there it is saved instead. */
export const get: Verb<{ output?: string }> = async (machines, [prefix = '', path = ''], { output }) => {
  const { machine, session } = await machines.find(prefix)
  async function download(write: (piece: Uint8Array) => unknown) {
    await machine.use((client) => client.raw(session.id, path, write))
    return path
  }
  if (output !== undefined) return save(output, download)
  if (!process.stdout.isTTY) {
    await download((piece) => process.stdout.write(piece) || once(process.stdout, 'drain'))
    return
  }
  if (existsSync(basename(path))) throw new Error(`${basename(path)} is here already. Say where it goes with --output.`)
  return save('.', download)
}
