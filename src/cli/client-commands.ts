import { InvalidArgumentError, Option, type Command } from 'commander'
import { dataOption } from './server-commands.ts'
import type { Verb } from './verbs/run.ts'

const UNITS: Partial<Record<string, number>> = { s: 1e3, m: 6e4, h: 3.6e6, d: 8.64e7, w: 6.048e8 }

const duration = (bare?: number) => (text: string) => {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]?)$/.exec(text) ?? []
  const ms = Number(amount) * ((unit ? UNITS[unit] : bare) ?? NaN)
  if (!Number.isFinite(ms)) throw new InvalidArgumentError('Give a number and s, m, h, d or w, such as 30d.')
  return ms
}

function positive(text: string) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number from 1 up.')
  return Number(text)
}

const JSON_FLAG = ['--json', 'print JSON'] as const
const FOLDER_FLAG = ['--folder <DIR>', 'only the sessions of this folder, and of its worktrees'] as const
const WAIT_FLAG = ['-w, --wait', 'wait for the turn to end, and print the reply'] as const
const TIMEOUT_FLAG = ['--timeout <TIME>', 'wait no longer than this, such as 90s or 10m', duration(1000)] as const
const EXIT_CODES = `Exit codes: 0 done, 1 the command failed, 2 the turn failed, 3 it needs you,
4 it was stopped, 5 not yet: the message is unsent, or the time ran out.`

const withChoices = (command: Command) =>
  command
    .option('-a, --agent <NAME>', 'the agent; by default the one that this folder had last')
    .option('--mode <ID>', "the agent's permission mode")
    .option('--model <ID>', 'the model')
    .option('--title <TEXT>', 'a title, in place of the first message')
    .option('--worktree', 'work in a git worktree and branch of its own')
    .option('--trust', "let the agent load the folder's own hooks and settings; remembered")
    .option('--no-trust', 'never load them; remembered')

/** The commands that work through the client library. Each loads its code only when it is used. */
export function addClientCommands(program: Command) {
  function verb<Options>(
    usage: string,
    about: string,
    load: () => Promise<Verb<Options>>,
    examples: string,
    under = program,
  ) {
    const command = under.command(usage).description(about)
    return command
      .option('-m, --machine <NAME>', 'on this server only; "local" is the one here')
      .addOption(dataOption())
      .addHelpText('after', `\n${examples}`)
      .action(async () => {
        const [{ run }, loaded] = await Promise.all([import('./verbs/run.ts'), load()])
        await run(loaded, command.args, command.optsWithGlobals())
      })
  }
  const examples = (...lines: string[]) =>
    `Example${lines[1] ? 's' : ''}:${lines.map((line) => `\n  ${line}`).join('')}`

  program.commandsGroup('Chat:')
  withChoices(
    verb(
      'chat [FOLDER]',
      'open a new chat; plain `holdfast` does this',
      async () => (await import('./verbs/attach.ts')).chat,
      examples('holdfast', 'holdfast --worktree --agent claude', 'holdfast --continue'),
    ),
  ).option('-c, --continue', "attach to the folder's latest session instead")
  verb(
    'attach [ID]',
    'join a session, by the start of its id or from a list',
    async () => (await import('./verbs/attach.ts')).attach,
    examples('holdfast attach', 'holdfast attach 3f2a'),
  ).option('--all', 'print the whole history first')

  program.commandsGroup('Sessions:')
  verb(
    'list',
    'list sessions, those that need you first',
    async () => (await import('./verbs/list.ts')).list,
    examples('holdfast list --status needs-you', 'holdfast list --folder . --size'),
  )
    .alias('ls')
    .option(...FOLDER_FLAG)
    .addOption(
      new Option('--status <STATUS>', 'only those that are so').choices([
        'needs-you',
        'waiting',
        'working',
        'starting',
        'stopping',
        'idle',
      ]),
    )
    .option('--archived', 'the archived sessions instead')
    .option('-s, --size', 'show what each takes on disk')
    .option('-n, --limit <N>', 'at most so many', positive)
    .option('--all', 'all of them; a terminal gets 30 by default')
    .option(...JSON_FLAG)
  withChoices(
    verb(
      'new [FOLDER]',
      'make a session and print its id',
      async () => (await import('./verbs/new.ts')).make,
      examples('id=$(holdfast new --worktree)', 'holdfast new --machine homeserver /srv/shop'),
    ),
  ).option(...JSON_FLAG)
  verb(
    'send <ID> [TEXT...]',
    'send a message, or standard input',
    async () => (await import('./verbs/send.ts')).send,
    `${examples('holdfast send 3f2a "Run the tests" --wait', 'git diff | holdfast send 3f2a "Review this:" -')}\n\n${EXIT_CODES}`,
  )
    .option(...WAIT_FLAG)
    .option(...TIMEOUT_FLAG)
    .option('--steer', 'join the running turn, rather than wait for its end')
    .option(...JSON_FLAG)
  verb(
    'answer <ID> [REPLY...]',
    'show what the agent asks, or answer it',
    async () => (await import('./verbs/answer.ts')).answer,
    `REPLY is allow, always, deny or an option's number. For questions, give one to each.\n\n${examples(
      'holdfast answer 3f2a',
      'holdfast answer 3f2a allow --wait',
      'holdfast answer 3f2a deny --message "Use pnpm"',
      'holdfast answer 3f2a SQLite "Tests, Lint"',
    )}`,
  )
    .option('--request <ID>', 'answer only this request')
    .option('--message <TEXT>', 'tell the agent why it is denied')
    .option(...WAIT_FLAG)
    .option(...TIMEOUT_FLAG)
    .option(...JSON_FLAG)
  verb(
    'wait <ID>',
    'wait for the turn to end, and print the reply',
    async () => (await import('./verbs/wait.ts')).wait,
    `${examples('holdfast wait 3f2a --timeout 10m')}\n\n${EXIT_CODES}`,
  )
    .option(...TIMEOUT_FLAG)
    .option(...JSON_FLAG)
  verb(
    'interrupt <ID>',
    'stop the turn, and pause the queue',
    async () => (await import('./verbs/send.ts')).interrupt,
    examples('holdfast interrupt 3f2a'),
  ).option(...JSON_FLAG)
  verb(
    'resume <ID>',
    'let a paused queue run',
    async () => (await import('./verbs/send.ts')).resume,
    examples('holdfast resume 3f2a'),
  )

  program.commandsGroup('History:')
  verb(
    'transcript <ID>',
    'print a conversation',
    async () => (await import('./verbs/transcript.ts')).transcript,
    examples('holdfast transcript 3f2a --full | less', 'holdfast transcript 3f2a --follow --json | jq .type'),
  )
    .option('-f, --follow', 'go on printing as it grows')
    .option('--full', 'with thinking, and all input and output of tools')
    .option('--json', 'print an event to a line')
  verb(
    'search <TEXT...>',
    'find text in every session',
    async () => (await import('./verbs/search.ts')).search,
    examples('holdfast search empty cart', 'holdfast search --session 3f2a -- --force'),
  )
    .option('--session <ID>', 'in this session only')
    .option('-n, --limit <N>', 'at most so many results; a terminal gets 20 by default', positive)
    .option(...JSON_FLAG)
  verb(
    'export <ID>',
    'write a whole session as Markdown or JSON',
    async () => (await import('./verbs/export.ts')).exportSession,
    examples('holdfast export 3f2a --output chat.md', 'holdfast export 3f2a --json > chat.ndjson'),
  )
    .option('-o, --output <PATH>', 'a file, or a folder to put one in')
    .option('--json', 'an event to a line')
  verb(
    'import [ID...]',
    'bring in sessions that began outside Holdfast',
    async () => (await import('./verbs/import.ts')).importSessions,
    examples('holdfast import', 'holdfast attach $(holdfast import 9c1e)'),
  )
    .option('-a, --agent <NAME>', "this agent's sessions (default: claude)")
    .option('--list', 'only list them')
    .addOption(new Option('--all', 'import all that are new').conflicts('list'))
    .option(...JSON_FLAG)
  verb(
    'archive <ID...>',
    'take sessions off the list',
    async () => (await import('./verbs/tidy.ts')).archive,
    examples('holdfast archive 3f2a 9c1e', 'holdfast archive --undo 3f2a'),
  )
    .option('--undo', 'put them back')
    .option(...JSON_FLAG)
  verb(
    'delete <ID...>',
    'delete sessions for good',
    async () => (await import('./verbs/tidy.ts')).remove,
    `A worktree with uncommitted or unmerged work stays.\n\n${examples('holdfast delete 3f2a 9c1e')}`,
  )
    .option('-y, --yes', 'do not ask')
    .option(...JSON_FLAG)
  verb(
    'prune',
    'delete old sessions, and give their space back',
    async () => (await import('./verbs/tidy.ts')).prune,
    `It keeps sessions that are in use, or whose worktree has uncommitted or unmerged work.\n\n${examples('holdfast prune --older-than 30d')}`,
  )
    .requiredOption('--older-than <TIME>', 'unused for so long, such as 30d or 12w', duration())
    .option(...FOLDER_FLAG)
    .option('--archived', 'only archived sessions')
    .option('--dry-run', 'only show what would go')
    .option('-y, --yes', 'do not ask')
    .option(...JSON_FLAG)

  program.commandsGroup('Machines:')
  verb(
    'login <URL>',
    'pair this terminal with another server',
    async () => (await import('./verbs/access.ts')).login,
    `Run \`holdfast pair\` there for a link or a code.\n\n${examples("holdfast login 'https://box.example.com/#pair=7KQ2-M9XD'")}`,
  )
    .option('--code <CODE>', 'the pairing code, if the URL has none')
    .option('--name <NAME>', 'what to call that machine here')
    .option(...JSON_FLAG)
  verb(
    'logout [NAME]',
    'forget a server, and revoke its token',
    async () => (await import('./verbs/access.ts')).logout,
    examples('holdfast logout homeserver'),
  ).option('-y, --yes', 'drop unsent messages without asking')
  verb(
    'servers',
    'list the servers, and whether they answer',
    async () => (await import('./verbs/access.ts')).servers,
    examples('holdfast servers'),
  ).option(...JSON_FLAG)
  const listDevices = async () => (await import('./verbs/access.ts')).devices
  const devices = verb(
    'devices',
    "list or revoke a server's devices",
    listDevices,
    examples('holdfast devices', 'holdfast devices revoke 7b1d'),
  ).option(...JSON_FLAG)
  verb('list', 'list them', listDevices, examples('holdfast devices list --json'), devices).option(...JSON_FLAG)
  verb(
    'revoke <ID>',
    'lock one out, by its name or the start of its id',
    async () => (await import('./verbs/access.ts')).revoke,
    examples('holdfast devices revoke 7b1d'),
    devices,
  ).option(...JSON_FLAG)

  program.commandsGroup('The server:')
  verb(
    'start',
    'run the server in the background',
    async () => (await import('./verbs/new.ts')).start,
    'Its log is server.log in the data folder, and its settings are in settings.json there.',
  )
}
