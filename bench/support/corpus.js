// Seeded sessions of real text: prose from Fastify's manual, and code from its source and tests.
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

function textOf(extension) {
  const root = fileURLToPath(new URL('.', import.meta.resolve('fastify')))
  const names = readdirSync(root, { recursive: true }).filter((name) => name.endsWith(extension))
  return names.sort((a, b) => (a < b ? -1 : 1)).reduce((text, name) => text + readFileSync(root + name, 'utf8'), '')
}
const TEXTS = { prose: textOf('.md'), code: textOf('.js') }

function author(seed) {
  let drawn = 0
  let ids = 0
  const random = () => createHash('md5').update(`${seed} ${drawn++}`).digest().readUInt32LE() / 2 ** 32
  const between = (low, high) => Math.floor(low + random() * (high - low + 1))
  const excerpt = (kind, length) => {
    const from = between(0, TEXTS[kind].length - length)
    return TEXTS[kind].slice(from, from + length).toWellFormed()
  }

  /** Deltas of about a dozen characters, as a model streams them, and then a mark that the block is whole. */
  function* block(type, length) {
    const id = `block-${++ids}`
    const characters = [...excerpt('prose', length)]
    while (characters.length > 0) {
      yield { type: 'text_delta', id, kind: type, text: characters.splice(0, between(4, 20)).join('') }
    }
    yield { type, id }
  }

  function* toolUse(largest) {
    const id = `toolu-${++ids}`
    yield { type: 'tool_call', id, name: 'Bash', input: { command: excerpt('code', between(30, 400)) } }
    // Most results are a screen long, and about one in a hundred is over 16 KB.
    const length = Math.min(Math.floor(1100 / random() ** 0.68), largest)
    yield { type: 'tool_result', id, name: 'Bash', output: excerpt('code', length) }
  }

  function* reply(largest) {
    yield* block('thinking', between(300, 1300))
    for (let calls = between(3, 7); calls > 0; calls--) {
      if (random() < 0.3) yield* block('assistant_text', between(100, 500))
      yield* toolUse(largest)
    }
    yield* block('assistant_text', between(600, 2600))
  }

  const prompt = () => ({
    type: 'user_message',
    id: `message-${++ids}`,
    text: `So: ${excerpt('prose', between(20, 400))}`,
  })
  return { prompt, reply }
}

/** A session as an agent says it. */
export function* session(turns, seed = 1) {
  const { prompt, reply } = author(seed)
  for (let turn = 0; turn < turns; turn++) yield* [prompt(), ...reply(100_000), { type: 'turn_end', reason: 'done' }]
}

/** So many events of one long turn. None is large enough to be a blob. */
export function stream(count, seed = 1) {
  const { reply } = author(seed)
  const events = []
  while (events.length < count) events.push(...reply(8000))
  return events.slice(0, count)
}
