import { readFile, readdir, realpath } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { list, ProcessTree, withFollowers, type ProcessInfo } from '../../lib/node/processes.ts'
import { keeperFiles, readRecord } from './files.ts'

/** A session's keepers are those whose agent was given a folder that is named after it. */
async function keepersOf(data: string, sessionId: string) {
  const folder = await realpath(join(data, 'keepers'))
  const keepers = (await readdir(folder))
    .filter((name) => name.endsWith('.json'))
    .map((name) => keeperFiles(join(folder, name)))
  return keepers.filter((files) => {
    try {
      return basename(readRecord(files).start.folder) === sessionId
    } catch {
      // It has just ended.
      return false
    }
  })
}

/** A session's shell runs under the tmux whose socket is named after it. */
async function ofShell(all: ProcessInfo[], sessionId: string) {
  for (const tmux of all.filter(({ name }) => name.startsWith('tmux'))) {
    const command = tmux.command || (await readFile(`/proc/${tmux.pid}/cmdline`, 'utf8').catch(() => ''))
    if (!command.replaceAll('\0', ' ').includes(` -S ${sessionId} `)) continue
    // Under a Holdfast that was started from the shell are other sessions' agents.
    const found = withFollowers([tmux], all, ({ parent, pid }, to) => parent === to && pid !== process.pid)
    if (found.size > 1) return [...found].map(({ pid }) => pid)
  }
  return []
}

/** The pids of what a session's agent and shell have started. An agent's own port is its API, so it is left out. */
export async function sessionProcesses(data: string, sessionId: string) {
  const keepers = await keepersOf(data, sessionId)
  const shells = await readdir(join(data, 'terminals')).catch((): string[] => [])
  const hasShell = shells.includes(sessionId)
  if (keepers.length === 0 && !hasShell) return []

  const all = await list()
  const pids = hasShell ? await ofShell(all, sessionId) : []
  for (const files of keepers) {
    const keeper = all.find(({ command }) => command.includes(`main.js ${files.record}`))
    const isAgent = (pid: number) => all.some((each) => each.pid === pid && each.parent === keeper?.pid)
    pids.push(...(await new ProcessTree(files, isAgent).list(all)))
  }
  return pids
}
