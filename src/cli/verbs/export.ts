import { once } from 'node:events'
import { closeSync, openSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { StringDecoder } from 'node:string_decoder'
import { safeJson, safeText } from '../../../lib/safe-text.ts'
import type { ExportFormat } from '../../client/index.ts'
import type { FoundSession } from '../machines/machine.ts'
import { note } from '../output.ts'
import type { PrintOptions, Verb } from './run.ts'

interface Options extends PrintOptions {
  output?: string
}

/** Exactly as the server gives it. It gets its name only once it is whole. */
async function toFile({ machine, session }: FoundSession, format: ExportFormat, output: string) {
  const existing = statSync(output, { throwIfNoEntry: false })
  if (existing && !existing.isFile() && !existing.isDirectory())
    throw new Error(`${output} is no file. Leave --output out, and use a pipe.`)
  const folder = existing?.isDirectory() ? output : dirname(output)
  if (!statSync(folder, { throwIfNoEntry: false }))
    throw new Error(`There is no folder ${folder}. Make it, or choose another.`)
  const draft = join(folder, `.holdfast-export-${process.pid}`)
  const file = openSync(draft, 'wx', 0o600)
  try {
    const writing = machine.use((client) => client.export(session.id, format, (piece) => writeFileSync(file, piece)))
    const name = await writing.finally(() => closeSync(file))
    const path = existing?.isDirectory() ? join(output, basename(name)) : output
    renameSync(draft, path)
    note(`Wrote ${path}`)
  } finally {
    rmSync(draft, { force: true })
  }
}

export const exportSession: Verb<Options> = async (machines, [prefix = ''], { json, output }) => {
  const found = await machines.find(prefix)
  const format = json ? 'ndjson' : 'markdown'
  if (output !== undefined) return toFile(found, format, output)
  const decoder = new StringDecoder()
  let held = ''
  const write = (piece: Uint8Array) => {
    const text = held + decoder.write(piece)
    // It may be half of a line end.
    held = text.endsWith('\r') ? '\r' : ''
    return (
      process.stdout.write((json ? safeJson : safeText)(held ? text.slice(0, -1) : text)) ||
      once(process.stdout, 'drain')
    )
  }
  await found.machine.use((client) => client.export(found.session.id, format, write))
}
