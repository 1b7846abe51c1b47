import { homedir } from 'node:os'
import { messageOf } from '../../../lib/text.ts'
import type { Checked } from '../adapter.ts'
import type { ClaudeOptions } from './definition.ts'
import { cannotRun, Program } from './program.ts'

const NO_LOGIN = 'It is not logged in. Run `claude` and log in, or set ANTHROPIC_API_KEY for the server.'

/** Starts Claude Code and asks about its account, which calls no model. */
export async function check({ path }: ClaudeOptions): Promise<Checked> {
  let program
  try {
    const canUseTool = () => Promise.reject(new Error('No tool runs without a prompt'))
    program = new Program({
      cwd: homedir(),
      trusted: false,
      mode: 'default',
      path,
      old: true,
      canUseTool,
      room: async () => {},
    })
    const { tokenSource, apiKeySource } = (await program.query.initializationResult()).account
    const works = tokenSource !== 'none' || !!apiKeySource
    return { works, text: works ? 'It starts, and has a login.' : NO_LOGIN }
  } catch (error) {
    return { works: false, text: (program?.explain(error) ?? cannotRun(messageOf(error))).text }
  } finally {
    await program?.close()
  }
}
