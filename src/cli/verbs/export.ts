import { once } from 'node:events'
import { StringDecoder } from 'node:string_decoder'
import { safeJson, safeText } from '../../../lib/safe-text.ts'
import type { PrintOptions, Verb } from './run.ts'
import { save } from './save.ts'

interface Options extends PrintOptions {
  output?: string
}

export const exportSession: Verb<Options> = async (machines, [prefix = ''], { json, output }) => {
  const found = await machines.find(prefix)
  const format = json ? 'ndjson' : 'markdown'
  const download = (write: (piece: Uint8Array) => unknown) =>
    found.machine.use((client) => client.export(found.session.id, format, write))
  if (output !== undefined) return save(output, download)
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
  await download(write)
}
