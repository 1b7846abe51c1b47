// Claude Code's own record of its sessions. Only `copies.ts` writes to it.
import { join } from 'node:path'
import type { OpenExternalSessions } from '../../../../schemas/external-sessions.ts'
import { Refusal } from '../../../../lib/refusal.ts'
import type { ClaudeOptions } from '../definition.ts'
import { configFolder } from '../trust.ts'
import { branchSession } from './branch.ts'
import { fileStats, listSessions, locate } from './catalogue.ts'
import { renewSession, restoreSession, saveSession } from './copies.ts'
import { History, type Bookmark } from './history.ts'
import { holdersIn } from './holders.ts'
import { newestEvents } from './newest.ts'

const open: OpenExternalSessions<ClaudeOptions | undefined> = (env, { path: program = 'claude' } = {}) => {
  const config = configFolder(env)
  const projects = join(config, 'projects')

  return {
    list: () => listSessions(projects),
    holders: holdersIn(join(config, 'sessions')),
    save: (id, folder) => saveSession(projects, id, folder),
    restore: (id, folder) => restoreSession(projects, id, folder),
    branch: (request) => branchSession(projects, request),
    renew: (id) => renewSession(projects, id),

    async *read({ agentSessionId, openInTerminal }, saved) {
      let bookmark = saved as Bookmark | undefined
      if (bookmark && !(await fileStats(bookmark.path))) bookmark = undefined
      const path = bookmark?.path ?? (await locate(projects, agentSessionId))
      try {
        if (path) yield* new History(path, bookmark).read(openInTerminal)
      } catch (error) {
        const { syscall, message } = error as NodeJS.ErrnoException
        if (!syscall) throw error
        throw new Refusal(409, 'history_unreadable', `Claude Code's record of this session cannot be read: ${message}`)
      }
    },

    async newest(agentSessionId) {
      const path = await locate(projects, agentSessionId)
      return path ? newestEvents(path) : []
    },

    resumeCommand: (agentSessionId) => ({
      argv: [program, '--resume', agentSessionId],
      // The user's terminal may not have it, and would then not find the session.
      env: env.CLAUDE_CONFIG_DIR ? { CLAUDE_CONFIG_DIR: config } : undefined,
    }),
  }
}

export default open
