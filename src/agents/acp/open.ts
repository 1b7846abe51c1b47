import type { AgentCapabilities } from '@agentclientprotocol/sdk'
import { notice } from '../../../lib/notices.ts'
import type { AgentStart } from '../../../schemas/agent.ts'
import type { Notice } from '../adapter.ts'
import { causeOf, needsLogin, type Program } from './program.ts'
import type { Opened } from './settings.ts'

interface Session {
  sessionId: string
  opened: Opened
  /** Says that the earlier conversation is not in it. */
  forgot?: Notice
}

/** Continues the agent's conversation if there is one and it can, or else begins one. */
export async function openSession(
  program: Program,
  { cwd, resume, forkOf }: AgentStart,
  can: AgentCapabilities,
  agent: string,
): Promise<Session> {
  async function begin(forgot?: Notice): Promise<Session> {
    const opened = await program.inTime(program.agent.request('session/new', { cwd, mcpServers: [] }))
    return { sessionId: opened.sessionId, opened, forgot }
  }

  if (forkOf) return begin(notice('resume_unsupported', { agent, action: 'fork' }))
  if (!resume) return begin()
  if (!can.sessionCapabilities?.resume && !can.loadSession) {
    return begin(notice('resume_unsupported', { agent, action: 'resume' }))
  }
  const session = { sessionId: resume, cwd, mcpServers: [] }
  try {
    const opened = can.sessionCapabilities?.resume
      ? await program.inTime(program.agent.request('session/resume', session))
      : await program.load(session)
    return { sessionId: resume, opened: opened ?? {} }
  } catch (error) {
    if (!program.connected || needsLogin(error)) throw error
    return begin(notice('resume_failed', { agent, agentSessionId: resume, detail: causeOf(error) }))
  }
}
