// A program that starts Claude Code, asks about its account, and prints the verdict. That calls no model.
import { homedir } from 'node:os'
import type { Checked } from '../adapter.ts'
import { cannotRun, Program } from './program.ts'

const NO_LOGIN = 'It is not logged in. Run `claude` and log in, or set ANTHROPIC_API_KEY for the server.'
const TIMEOUT_MS = 20_000

async function check(path?: string): Promise<Checked> {
  let program: Program | undefined
  const timer = setTimeout(() => void program?.close(), TIMEOUT_MS)
  try {
    program = new Program({
      cwd: homedir(),
      trusted: false,
      mode: 'default',
      path,
      old: true,
      noMcp: true,
      settings: { disableAllHooks: true },
      canUseTool: () => Promise.reject(new Error('No tool runs without a prompt')),
      room: async () => {},
    })
    const { tokenSource, apiKeySource } = (await program.query.initializationResult()).account
    if (tokenSource === 'none' && !apiKeySource) return { works: false, problem: 'logged_out', text: NO_LOGIN }
    return { works: true, text: 'It starts, and has a login.' }
  } catch (error) {
    const { code, text } = program?.explain(error) ?? cannotRun(error)
    return { works: false, problem: code === 'program_missing' ? 'missing' : 'broken', text }
  } finally {
    clearTimeout(timer)
    await program?.close()
  }
}

process.stdout.write(JSON.stringify(await check(process.argv[2])), () => process.exit())
