// One folder can be named in many ways: from `~`, or through a link.
import { realpath } from 'node:fs/promises'
import { homedir } from 'node:os'
import { isAbsolute, resolve } from 'node:path'
import { Refusal } from '../refusal.ts'

const withHome = (path: string) => path.replace(/^~(?=$|[\\/])/, homedir)

/** The tidy form of a path that is absolute or starts at `~`. Any other is refused. */
export function fullPath(path: string) {
  if (isAbsolute(withHome(path))) return resolve(withHome(path))
  throw new Refusal(400, 'folder_not_absolute', `Give the folder's full path, not "${path}".`)
}

/** The one name of a folder. One that does not exist keeps the name that it is given. */
export async function realFolder(path: string) {
  if (!isAbsolute(withHome(path))) return path
  return realpath(fullPath(path)).catch(() => fullPath(path))
}

/** Those of `names` that lead to this folder, in their order. What was stored before it was moved, or by format 1, may be a link. */
export async function namesOf(folder: string, names: string[]) {
  const [real, ...reals] = await Promise.all([folder, ...names].map(realFolder))
  return names.filter((_, index) => reals[index] === real)
}
