// What the client's commands are declared with.
import { InvalidArgumentError, Option, type Command } from 'commander'
import { dataOption } from './server-commands.ts'
import type { Verb } from './verbs/run.ts'

const lazily =
  <Module>(load: () => Promise<Module>) =>
  <Name extends keyof Module>(name: Name) =>
  async () =>
    (await load())[name]

/** A verb's code is loaded only when it is used. */
export const from = {
  access: lazily(() => import('./verbs/access.ts')),
  answer: lazily(() => import('./verbs/answer.ts')),
  attach: lazily(() => import('./verbs/attach.ts')),
  export: lazily(() => import('./verbs/export.ts')),
  handOff: lazily(() => import('./verbs/hand-off.ts')),
  import: lazily(() => import('./verbs/import.ts')),
  list: lazily(() => import('./verbs/list.ts')),
  new: lazily(() => import('./verbs/new.ts')),
  outbox: lazily(() => import('./verbs/outbox.ts')),
  search: lazily(() => import('./verbs/search.ts')),
  send: lazily(() => import('./verbs/send.ts')),
  tidy: lazily(() => import('./verbs/tidy.ts')),
  transcript: lazily(() => import('./verbs/transcript.ts')),
  wait: lazily(() => import('./verbs/wait.ts')),
}

export function addVerb(parent: Command, usage: string, about: string, load: () => Promise<Verb<never>>, help: string) {
  const command = parent.command(usage).description(about)
  return command
    .option('-m, --machine <NAME>', 'on this server only; "local" is the one here')
    .addOption(dataOption())
    .addHelpText('after', `\n${help}`)
    .action(async () => {
      const [{ run }, verb] = await Promise.all([import('./verbs/run.ts'), load()])
      await run(verb, command.args, command.optsWithGlobals<never>())
    })
}

export const examples = (...lines: string[]) =>
  `Example${lines[1] ? 's' : ''}:${lines.map((line) => `\n  ${line}`).join('')}`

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
export const EXIT_CODES = `Exit codes: 0 done, 1 the command failed, 2 the turn failed, 3 it needs you,
4 it was stopped, 5 not yet: the message is unsent, or the time ran out.`

export const withChoices = (command: Command) =>
  command
    .option('-a, --agent <NAME>', 'the agent; by default the one that this folder had last')
    .option('--mode <ID>', "the agent's permission mode")
    .option('--model <ID>', 'the model')
    .option('--title <TEXT>', 'a title, in place of the first message', title)
    .option('--worktree', 'work in a git worktree and branch of its own')
    .option('--trust', "let the agent load the folder's own hooks and settings; remembered")
    .option('--no-trust', 'never load them; remembered')

const STATUSES = ['needs-you', 'waiting', 'working', 'starting', 'stopping', 'idle']
export const statusOption = () => new Option('--status <STATUS>', 'only those that are so').choices(STATUSES)
