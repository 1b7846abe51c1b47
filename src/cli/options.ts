// The options that several commands take, and how their values are read.
import { InvalidArgumentError, type Command } from 'commander'
import { MAX_SHARE_HOURS } from '../../schemas/share-token.ts'

const UNITS: Partial<Record<string, number>> = { s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7, w: 6.048e8 }

export const duration = (bare?: number) => (text: string) => {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]?)$/.exec(text) ?? []
  const ms = Number(amount) * ((unit ? UNITS[unit] : bare) ?? NaN)
  if (!Number.isFinite(ms)) throw new InvalidArgumentError('Give a number and s, m, h, d or w, such as 30d.')
  return ms
}

export function positive(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.')
  return Number(text)
}

export function hours(text: string) {
  if (Number(text) > 0 && Number(text) <= MAX_SHARE_HOURS) return Number(text)
  throw new InvalidArgumentError(`Give a number above 0, and at most ${MAX_SHARE_HOURS}.`)
}

function title(text: string) {
  if (!text || text.length > 200) throw new InvalidArgumentError('A title has 1 to 200 characters.')
  return text
}

export const JSON_FLAG = ['--json', 'print JSON'] as const
export const YES_FLAG = ['-y, --yes', 'do not ask'] as const
export const FOLDER_FLAG = ['--folder <DIR>', 'only the sessions of this folder, and of its worktrees'] as const
export const WAIT_FLAG = ['-w, --wait', 'wait for the turn to end, and print the reply'] as const
export const TIMEOUT_FLAG = [
  '--timeout <TIME>',
  'wait no longer than this, such as 90s or 10m',
  duration(1000),
] as const
export const ATTACH_FLAG = [
  '--attach <FILE>',
  'attach a file; may be repeated',
  (file: string, files: string[] = []) => [...files, file],
] as const
export const EXIT_CODES_HELP = `Exit codes: 0 done, 1 the command failed, 2 the turn failed, 3 it needs you,
4 it was stopped, 5 not yet: the message is unsent, or the time ran out.`

export const withSessionOptions = (command: Command) =>
  command
    .option('-a, --agent <NAME>', 'the agent; by default the one that this folder had last')
    .option('--mode <ID>', "the agent's permission mode")
    .option('--model <ID>', 'the model')
    .option('--effort <ID>', 'how hard it thinks: low, medium, high, xhigh, max or auto')
    .option('--title <TEXT>', 'a title, in place of the first message', title)
    .option('--worktree', 'work in a git worktree and branch of its own')
    .option('--base <BRANCH>', 'start a worktree from this branch, freshly fetched')
    .option('--branch <NAME>', "the worktree's branch; by default it is named after the task")
    .option('--setup <COMMAND>', 'run this in a new worktree of a trusted folder; remembered')
    .option('--trust', "let the agent load the folder's own hooks and settings; remembered")
    .option('--no-trust', 'never load them; remembered')
    .option('--id <ID>', 'repeating the command with this id makes no second session')
