import { Refusal } from '../../lib/refusal.ts'
import { firstLine } from '../../lib/text.ts'

const MAX_WORDS = 6
const MAX_CHARACTERS = 40

/** The task's first words, in its own script. Git takes any letters and digits in a name. */
function slugOf(task: string) {
  const line = firstLine(task).normalize('NFC').toLowerCase()
  const [first = '', ...rest] = line.replace(/['’]/g, '').match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? []
  let slug = Array.from(first).slice(0, MAX_CHARACTERS).join('')
  for (const word of rest.slice(0, MAX_WORDS - 1)) {
    if (slug.length + word.length >= MAX_CHARACTERS) break
    slug += `-${word}`
  }
  return slug
}

/** Branches are files, so `a` rules out `a/b`, and on some systems `A`. */
function clash(name: string, taken: string[]) {
  const own = `${name.toLowerCase()}/`
  return taken.find((each) => {
    const other = `${each.toLowerCase()}/`
    return own.startsWith(other) || other.startsWith(own)
  })
}

/** The branch that was asked for, or a free name for the task. `fallback` stands in for a task with no words. */
export function nameBranch(
  { branch, task = '' }: { branch?: string; task?: string },
  fallback: string,
  taken: string[],
) {
  if (branch) {
    const other = clash(branch, taken)
    if (other) throw new Refusal(409, 'branch_exists', `There is already a branch ${other}. Choose another name.`)
    return branch
  }
  const prefix = taken.some((name) => name.toLowerCase() === 'holdfast') ? 'holdfast-' : 'holdfast/'
  const stem = prefix + (slugOf(task) || fallback)
  for (let count = 1; ; count++) {
    const name = count === 1 ? stem : `${stem}-${count}`
    if (!clash(name, taken)) return name
  }
}
