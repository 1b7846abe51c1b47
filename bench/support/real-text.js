// Sessions made of real text: the Markdown and the code of the installed packages, cut up with a fixed seed.
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { openStorage } from '#plugins/transcript-storage/sqlite/storage.js'
import { reply, storeSession } from '../../test/support/logs.js'

const PACKAGES = fileURLToPath(new URL('../../node_modules/', import.meta.url))
const SESSION_CHARACTERS = 940_000

export function seeded(seed) {
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647
  return { between: (low, high) => low + Math.floor(random() * (high - low)), random }
}

/** Minified and generated files, which have very long lines, are left out. */
function sources(names, ending) {
  return names
    .filter((name) => ending.test(name))
    .flatMap((name) => {
      const path = join(PACKAGES, name)
      const stats = statSync(path)
      const text = stats.isFile() && stats.size > 2000 && stats.size < 500_000 ? readFileSync(path, 'utf8') : ''
      return text && text.length / text.split('\n').length < 100 ? { name, text } : []
    })
}

/** Stores so many sessions of about 1 MB. Returns their ids, and a sample of what they say. */
export async function storeCorpus(data, count) {
  const names = readdirSync(PACKAGES, { recursive: true }).sort((a, b) => (a < b ? -1 : 1))
  const [prose, code] = [sources(names, /\.md$/), sources(names, /\.[cm]?[jt]s$/)]
  const { between, random } = seeded(1)
  const pick = (files) => files[between(0, files.length)]
  function excerpt({ text }, length) {
    const start = between(0, Math.max(0, text.length - length))
    return text.slice(start, start + length)
  }

  const storage = openStorage(data, { mayMigrate: true })
  const ids = []
  const sample = []
  while (ids.length < count) {
    const events = []
    for (let left = SESSION_CHARACTERS; left > 0;) {
      const turn = [{ type: 'user_message', id: `m${left}`, text: excerpt(pick(prose), between(40, 400)) }]
      for (let step = between(1, 6); step > 0; step--) {
        const [file, call] = [pick(code), { id: `c${left}-${step}`, name: 'Read' }]
        const output = excerpt(file, random() < 0.03 ? 60_000 : between(200, 6000))
        turn.push({ type: 'tool_call', ...call, input: { file_path: file.name } })
        turn.push({ type: 'tool_result', ...call, output })
      }
      turn.push(reply(excerpt(pick(prose), between(200, 2500))), { type: 'turn_end', reason: 'done' })
      if (events.length === 0) sample.push(...turn.flatMap(({ text, output }) => text ?? output ?? []))
      left -= JSON.stringify(turn).length
      events.push(...turn)
    }
    ids.push((await storeSession(storage, events)).id)
  }
  storage.close()
  return { ids, sample: sample.join(' ') }
}
