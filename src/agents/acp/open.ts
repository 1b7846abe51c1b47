import type { AgentCapabilities } from '@agentclientprotocol/sdk'
import type { AgentStart } from '../../../schemas/agent.ts'
import { notice, type Notice } from '../host.ts'
import { causeOf, needsLogin } from './failures.ts'
import type { Program } from './program.ts'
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
  label: string,
): Promise<Session> {
  async function begin(code?: string, what?: string, cause = ''): Promise<Session> {
    const opened = await program.inTime(program.agent.request('session/new', { cwd, mcpServers: [] }))
    const text = `${label} ${what}, so it starts afresh and does not remember the messages above. ${cause}`.trim()
    return { sessionId: opened.sessionId, opened, forgot: code ? notice('warning', code, text) : undefined }
  }

  if (forkOf) return begin('resume_unsupported', 'cannot copy a conversation')
  if (!resume) return begin()
  if (!can.sessionCapabilities?.resume && !can.loadSession) {
    return begin('resume_unsupported', 'cannot resume a conversation')
  }
  const session = { sessionId: resume, cwd, mcpServers: [] }
  try {
    const opened = can.sessionCapabilities?.resume
      ? await program.inTime(program.agent.request('session/resume', session))
      : await program.load(session)
    return { sessionId: resume, opened: opened ?? {} }
  } catch (error) {
    if (!program.connected || needsLogin(error)) throw error
    return begin('resume_failed', `could not resume its conversation ${resume}`, causeOf(error))
  }
}
