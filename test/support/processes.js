import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { findProgram } from './programs.js'

/** A process with no memory left counts as gone: in a container, nobody may be there to collect a zombie. */
export function isAlive(pid) {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0)
    return readFileSync(`/proc/${pid}/statm`, 'utf8')[0] !== '0'
  } catch {
    return false
  }
}

export const isStopped = (pid) => /\) T /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))

/** The processes that have this text, such as a test's own folder, in their arguments or environment. */
export const processesWith = (text) =>
  readdirSync('/proc').flatMap((name) => {
    try {
      const [command, env] = ['cmdline', 'environ'].map((file) => readFileSync(`/proc/${name}/${file}`, 'utf8'))
      return Number(name) && (command + env).includes(text) ? { pid: Number(name), command } : []
    } catch {
      return []
    }
  })

/** Options for a test that looks into /proc. */
export const LINUX = { skip: process.platform !== 'linux' && 'needs /proc' }

export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length

export const residentMB = (pid) => (readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)[1] * 1024) / 1e6

/** A write that reaches past `bytes` in any file then fails, as on a full disk. */
export const limitFiles = (pid, bytes) =>
  execFileSync(findProgram('prlimit'), [`--pid=${pid}`, `--fsize=${bytes}:`], { stdio: 'pipe' })
