// Session files in Claude Code's format, for the cases that the real program cannot be made to write.
import { randomUUID } from 'node:crypto'
import { appendFileSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'

export const WRITTEN_AT = '2025-03-04T05:06:07.000Z'

export const row = (type, fields) => ({ type, uuid: randomUUID(), timestamp: WRITTEN_AT, cwd: '/work/shop', ...fields })
export const user = (content, fields) => row('user', { message: { role: 'user', content }, ...fields })
export const assistant = (block, fields) => row('assistant', { message: { content: [block] }, ...fields })
export const reply = (text, fields) => assistant({ type: 'text', text }, fields)
export const call = (id, name, input, fields) => assistant({ type: 'tool_use', id, name, input }, fields)
export const result = (id, content, fields) => user([{ type: 'tool_result', tool_use_id: id, content }], fields)
export const image = (data) => ({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } })

export const linesOf = (rows) => rows.map((each) => `${JSON.stringify(each)}\n`).join('')

/** Appends rows, text or bytes to a file. */
export function append(path, content) {
  mkdirSync(dirname(path), { recursive: true })
  appendFileSync(path, Array.isArray(content) ? linesOf(content) : content)
}

export function writeSession(config, content, id = randomUUID()) {
  const path = join(config, 'projects', '-work-shop', `${id}.jsonl`)
  append(path, content)
  return { id, path, subagent: (name) => join(dirname(path), id, 'subagents', name) }
}

/** One short line for each event. A subagent's begins with its call. */
export const brief = (events) =>
  events.map(({ parent, type, text, output, reason, id }) =>
    [parent && `${parent}:`, type, text ?? output ?? reason ?? id].filter(Boolean).join(' '),
  )
