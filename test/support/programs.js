import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const folders = [...process.env.PATH.split(delimiter), '/usr/sbin']

export const findProgram = (name) => folders.map((folder) => join(folder, name)).find(existsSync)

/** Options for a test that needs a system program: `t.test('…', needs('jq'), …)`. */
export function needs(name, debianPackage = name) {
  if (findProgram(name)) return {}
  const reason = `${name} is missing: apt-get install ${debianPackage}`
  if (process.env.CI) throw new Error(reason)
  return { skip: reason }
}
