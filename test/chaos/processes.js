import { readdirSync, readFileSync } from 'node:fs'
import { limitFiles } from '../support/processes.js'

/** For a step on a process or a file that can go at any moment. */
function unlessGone(step) {
  try {
    return step()
  } catch (error) {
    if (!/ENOENT|ESRCH|No such process/.test(error.message)) throw error
  }
}

const words = (pid, file) => {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8').split('\0')
  } catch {
    return []
  }
}

/** The keepers of this data folder, and all that they have started. */
export const processesOf = (data) =>
  readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid && words(pid, 'environ').some((word) => word.startsWith(`KEPT_BY_HOLDFAST=${data}/`)))
    .map((pid) => ({ pid, args: words(pid, 'cmdline').slice(0, -1) }))

/** Those that are still starting too. A child that a keeper has only just forked looks like it, but leads no group. */
export const keepersOf = (data) =>
  processesOf(data).flatMap(({ pid, args }) => {
    const group = Number(words(pid, 'stat')[0]?.split(') ')[1].split(' ')[2])
    if (!args.at(-2)?.endsWith('keeper/main.js') || group !== pid) return []
    return (
      unlessGone(() => ({ pid, cwd: JSON.parse(readFileSync(`/proc/${pid}/root${args.at(-1)}`, 'utf8')).start.cwd })) ??
      []
    )
  })

export const signal = (pid, name) => unlessGone(() => process.kill(pid, name))

export const limitFilesUnlessGone = (pid, bytes) => unlessGone(() => limitFiles(pid, bytes))

export const claudesOf = (data) => processesOf(data).filter(({ args }) => args[0]?.endsWith('/claude'))

export const hasFileLimit = ({ pid }) => /^Max file size +\d/m.test(words(pid, 'limits').join())
