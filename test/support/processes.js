import { readdirSync, readFileSync } from 'node:fs'

/** A zombie that nobody has collected counts as gone. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0)
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

/** Options for a test that looks into /proc. */
export const LINUX = { skip: process.platform !== 'linux' && 'needs /proc' }

export const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length

export const residentMb = (pid) => Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s+(\d+)/)[1]) / 1024
