import { Option, type Command } from 'commander'
import {
  ATTACH_FLAG,
  duration,
  EXIT_CODES_HELP,
  FOLDER_FLAG,
  hours,
  JSON_FLAG,
  positive,
  TIMEOUT_FLAG,
  WAIT_FLAG,
  withSessionOptions,
  YES_FLAG,
} from './options.ts'
import { withData } from './server-commands.ts'
import { sendTime } from './send-time.ts'
import type { Verb } from './verbs/run.ts'

const lazily =
  <Module>(load: () => Promise<Module>) =>
  <Name extends keyof Module>(name: Name) =>
  async () =>
    (await load())[name]

/** A verb's code is loaded only when it is used. */
const from = {
  access: lazily(() => import('./verbs/access.ts')),
  answer: lazily(() => import('./verbs/answer.ts')),
  attach: lazily(() => import('./verbs/attach.ts')),
  costs: lazily(() => import('./verbs/costs.ts')),
  diff: lazily(() => import('./verbs/diff.ts')),
  export: lazily(() => import('./verbs/export.ts')),
  get: lazily(() => import('./verbs/get.ts')),
  handOff: lazily(() => import('./verbs/hand-off.ts')),
  import: lazily(() => import('./verbs/import.ts')),
  list: lazily(() => import('./verbs/list.ts')),
  new: lazily(() => import('./verbs/new.ts')),
  outbox: lazily(() => import('./verbs/outbox.ts')),
  rewind: lazily(() => import('./verbs/rewind.ts')),
  search: lazily(() => import('./verbs/search.ts')),
  send: lazily(() => import('./verbs/send.ts')),
  share: lazily(() => import('./verbs/share.ts')),
  ship: lazily(() => import('./verbs/ship.ts')),
  task: lazily(() => import('./verbs/task.ts')),
  tidy: lazily(() => import('./verbs/tidy.ts')),
  transcript: lazily(() => import('./verbs/transcript.ts')),
  wait: lazily(() => import('./verbs/wait.ts')),
  worktrees: lazily(() => import('./verbs/worktrees.ts')),
}

function addVerb(parent: Command, usage: string, about: string, load: () => Promise<Verb<never>>, help: string) {
  const command = parent.command(usage).description(about)
  command.option('-m, --machine <NAME>', 'on this server only; "local" is the one here')
  return withData(command)
    .addHelpText('after', `\n${help}`)
    .action(async () => {
      const [{ run }, verb] = await Promise.all([import('./verbs/run.ts'), load()])
      await run(verb, command.args, command.optsWithGlobals<never>())
    })
}

const examples = (...lines: string[]) => `Example${lines[1] ? 's' : ''}:${lines.map((line) => `\n  ${line}`).join('')}`

const STATUSES = ['needs-you', 'failed', 'ready', 'waiting', 'working', 'starting', 'stopping', 'idle']

function addChat(program: Command) {
  withSessionOptions(
    addVerb(
      program,
      'chat [FOLDER]',
      'open a new chat; plain `holdfast` does this',
      from.attach('chat'),
      examples('holdfast', 'holdfast --worktree --agent claude', 'holdfast --continue'),
    ),
  ).option('-c, --continue', "attach to the folder's latest session instead")
  addVerb(
    program,
    'attach [ID]',
    'join a session, by the start of its id or from a list',
    from.attach('attach'),
    examples('holdfast attach', 'holdfast attach 3f2a'),
  ).option('--all', 'print the whole history first')
}

function addSessions(program: Command) {
  addVerb(
    program,
    'list',
    'list sessions, those that need you first',
    from.list('list'),
    examples('holdfast list --status needs-you', 'holdfast list --folder . --size'),
  )
    .alias('ls')
    .option(...FOLDER_FLAG)
    .addOption(new Option('--status <STATUS>', 'only those that are so').choices(STATUSES))
    .option('--archived', 'the archived sessions instead')
    .option('-s, --size', 'show what each takes on disk')
    .option('-n, --limit <N>', 'at most so many', positive)
    .option('--all', 'all of them; a terminal gets 30 by default')
    .option(...JSON_FLAG)
  withSessionOptions(
    addVerb(
      program,
      'new [FOLDER]',
      'make a session and print its id',
      from.new('make'),
      examples('id=$(holdfast new --worktree)', 'holdfast new --machine homeserver /srv/shop'),
    ),
  ).option(...JSON_FLAG)
  withSessionOptions(
    addVerb(
      program,
      'run [TASK...]',
      'start a session on a task, and print its id',
      from.task('task'),
      `${examples('holdfast run "Fix the login page" --worktree --wait', 'holdfast run --base main --setup "npm ci" --trust < task.md')}\n\n${EXIT_CODES_HELP}`,
    ),
  )
    .option('--folder <DIR>', 'work there, not in the current folder')
    .option(...ATTACH_FLAG)
    .option(...WAIT_FLAG)
    .option(...TIMEOUT_FLAG)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'send <ID> [TEXT...]',
    'send a message, or standard input',
    from.send('send'),
    `${examples('holdfast send 3f2a "Run the tests" --wait', 'git diff | holdfast send 3f2a "Review this:" -')}\n\n${EXIT_CODES_HELP}`,
  )
    .option(...WAIT_FLAG)
    .option(...TIMEOUT_FLAG)
    .option(...ATTACH_FLAG)
    .option('--steer', 'join the running turn, rather than wait for its end')
    .option('--at <TIME>', 'send it later: 15:00, 2027-01-31T09:00, or a delay such as 2h', (text) =>
      sendTime(text, duration()),
    )
    .option(...JSON_FLAG)
  addVerb(
    program,
    'answer <ID> [REPLY...]',
    'show what the agent asks, or answer it',
    from.answer('answer'),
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
  addVerb(
    program,
    'wait <ID...>',
    'wait for the turn to end, and print the reply',
    from.wait('wait'),
    `With several, it waits for all. The first that did not end well sets the exit code.\n\n${examples('holdfast wait 3f2a --timeout 10m', 'holdfast wait 3f2a 9c1e')}\n\n${EXIT_CODES_HELP}`,
  )
    .option(...TIMEOUT_FLAG)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'interrupt <ID>',
    'stop the turn, and pause the queue',
    from.send('interrupt'),
    examples('holdfast interrupt 3f2a'),
  ).option(...JSON_FLAG)
  addVerb(program, 'resume <ID>', 'let a paused queue run', from.send('resume'), examples('holdfast resume 3f2a'))
  addVerb(program, 'costs', 'show cost by day and repository', from.costs('costs'), examples('holdfast costs --days 7'))
    .option('--days <N>', 'how many days, with today; 30 by default', positive)
    .option(...JSON_FLAG)
  const outbox = addVerb(
    program,
    'outbox',
    'show what waits to be sent, and what was refused',
    from.outbox('list'),
    examples('holdfast outbox', 'holdfast outbox show 9c41 | holdfast send 3f2a'),
  ).option(...JSON_FLAG)
  for (const [name, about] of [
    ['show', 'print the text of one'],
    ['retry', 'send a refused one again'],
    ['discard', 'remove one; a message that may have left is cancelled'],
  ] as const)
    addVerb(outbox, `${name} <ID>`, about, from.outbox(name), examples(`holdfast outbox ${name} 9c41`))
  addVerb(
    program,
    'ship <ID> [STEP]',
    'commit, push and open a pull request; or take one step',
    from.ship('ship'),
    `Steps: status, commit, push, update, pr, merge, and fix, which hands a conflict or a failure to the agent.\n\n${examples('holdfast ship 3f2a', 'holdfast ship 3f2a merge', 'holdfast ship 3f2a --local --yes')}`,
  )
    .option('--message <TEXT>', 'the message of the commit or pull request; drafted by default')
    .option('--file <PATH...>', 'commit only these, named from the top of the repository')
    .option('--merge', 'also merge, if the checks have passed')
    .option('--local', 'merge into the base on this machine, and push nothing')
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
}

function addHistory(program: Command) {
  addVerb(
    program,
    'diff <ID> [PATH...]',
    'print what a session changed in its folder',
    from.diff('diff'),
    examples('holdfast diff 3f2a --turn', 'holdfast diff 3f2a --base --stat', 'holdfast diff 3f2a src --turn 12'),
  )
    .addOption(
      new Option('--turn [POS]', 'only the turn at this position, or the last')
        .argParser(positive)
        .conflicts(['uncommitted', 'base']),
    )
    .addOption(new Option('--uncommitted', 'what is not committed').conflicts('base'))
    .option('--base', 'all since the base branch')
    .option('--stat', 'only list the files')
    .option(...JSON_FLAG)
  addVerb(
    program,
    'rewind <ID> [POS]',
    'undo the last turn, or all from a position on',
    from.rewind('rewind'),
    examples('holdfast rewind 3f2a', 'holdfast rewind 3f2a 12 --files --yes'),
  )
    .option('--files', 'only the files')
    .option('--conversation', 'only the conversation')
    .option('--force', "overwrite others' edits, and pass over turns with no checkpoint")
    .option('-n, --dry-run', 'only show what it would do')
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'transcript <ID>',
    'print a conversation',
    from.transcript('transcript'),
    examples('holdfast transcript 3f2a --full | less', 'holdfast transcript 3f2a --follow --json | jq .type'),
  )
    .option('-f, --follow', 'go on printing as it grows')
    .option('--full', 'with thinking, and all input and output of tools')
    .option('--json', 'print an event to a line')
  addVerb(
    program,
    'search <TEXT...>',
    'find text in every session',
    from.search('search'),
    examples('holdfast search empty cart', 'holdfast search --session 3f2a -- --force'),
  )
    .option('--session <ID>', 'in this session only')
    .option('-n, --limit <N>', 'at most so many results; a terminal gets 20 by default', positive)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'export <ID>',
    'write a whole session as Markdown or JSON',
    from.export('exportSession'),
    examples('holdfast export 3f2a --output chat.md', 'holdfast export 3f2a --json > chat.ndjson'),
  )
    .option('-o, --output <PATH>', 'a file, or a folder to put one in')
    .option('--json', 'an event to a line')
  addVerb(
    program,
    'share <ID>',
    'print a link with which anyone can watch it, read-only',
    from.share('share'),
    examples('holdfast share 3f2a --hours 2 --name Ana', 'holdfast share 3f2a --list', 'holdfast share 3f2a --end'),
  )
    .option('--hours <N>', 'how long the link works (default: 24)', hours)
    .option('--name <NAME>', 'whom it is for; only you see this')
    .addOption(new Option('--list', 'list its links, and who is watching').conflicts(['hours', 'name', 'end']))
    .addOption(new Option('--end [LINK]', 'end all its links, or one by its id or name').conflicts(['hours', 'name']))
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'get <ID> <PATH>',
    "save a file of a session's folder, or pipe it",
    from.get('get'),
    examples('holdfast get 3f2a shots/home.png', 'holdfast get 3f2a build.log | tail'),
  ).option('-o, --output <PATH>', 'a file, or a folder to put it in')
  addVerb(
    program,
    'archive <ID...>',
    'take sessions off the list',
    from.tidy('archive'),
    examples('holdfast archive 3f2a 9c1e', 'holdfast archive --undo 3f2a'),
  )
    .option('--undo', 'put them back')
    .option(...JSON_FLAG)
  addVerb(
    program,
    'delete <ID...>',
    'delete sessions for good',
    from.tidy('remove'),
    `A worktree stays if it has work that is nowhere else, or is in use.\n\n${examples('holdfast delete 3f2a 9c1e')}`,
  )
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'prune',
    'delete old sessions, and give their space back',
    from.tidy('prune'),
    `It keeps sessions that are in use, or whose worktree has uncommitted or unmerged work.\n\n${examples('holdfast prune --older-than 30d')}`,
  )
    .requiredOption('--older-than <TIME>', 'unused for so long, such as 30d or 12w', duration())
    .option(...FOLDER_FLAG)
    .option('--archived', 'only archived sessions')
    .option('--dry-run', 'only show what would go')
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
  const worktrees = addVerb(
    program,
    'worktrees',
    'list or remove the worktrees of deleted sessions',
    from.worktrees('list'),
    examples('holdfast worktrees', 'holdfast worktrees remove shop-3f2a9c1e'),
  ).option(...JSON_FLAG)
  addVerb(
    worktrees,
    'remove <NAME...>',
    'remove one and its branch; if it has work, name that and ask',
    from.worktrees('remove'),
    examples('holdfast worktrees remove shop-3f2a9c1e'),
  )
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
}

function addHandOff(program: Command) {
  addVerb(
    program,
    'import [ID...]',
    'bring in sessions that began outside Holdfast',
    from.import('importSessions'),
    examples('holdfast import', 'holdfast attach $(holdfast import 9c1e)'),
  )
    .option('-a, --agent <NAME>', "this agent's sessions (default: claude)")
    .option('--list', 'only list them')
    .addOption(new Option('--all', 'import all that are new').conflicts('list'))
    .option(...JSON_FLAG)
  addVerb(
    program,
    'fork <ID>',
    'go on from a copy of a session, and print its id',
    from.handOff('fork'),
    examples('holdfast attach $(holdfast fork 3f2a)', 'holdfast fork 3f2a --at 12 --worktree'),
  )
    .option('--at <POS>', 'from just before this position, which `transcript` shows', positive)
    .option('--worktree', 'in a new worktree, which has the files of that moment')
    .option(...JSON_FLAG)
  addVerb(
    program,
    'take-over <ID>',
    'end the terminal program that has a session open',
    from.handOff('takeOver'),
    examples('holdfast take-over 3f2a'),
  )
    .option(...YES_FLAG)
    .option(...JSON_FLAG)
  addVerb(
    program,
    'hand-back <ID>',
    'print the command that continues a session there',
    from.handOff('handBack'),
    examples('holdfast hand-back 3f2a'),
  ).option(...JSON_FLAG)
}

function addMachines(program: Command) {
  addVerb(
    program,
    'login <URL>',
    'pair this terminal with another server',
    from.access('login'),
    `Run \`holdfast pair\` there for a link or a code.\n\n${examples("holdfast login 'https://box.example.com/#pair=7KQ2-M9XD'")}`,
  )
    .option('--code <CODE>', 'the pairing code, if the URL has none')
    .option('--name <NAME>', 'what to call that machine here')
    .option(...JSON_FLAG)
  addVerb(
    program,
    'logout [NAME]',
    'forget a server, and revoke its token',
    from.access('logout'),
    examples('holdfast logout homeserver'),
  ).option('-y, --yes', 'drop unsent messages without asking')
  addVerb(
    program,
    'servers',
    'list the servers, and whether they answer',
    from.access('servers'),
    examples('holdfast servers'),
  ).option(...JSON_FLAG)
  const devices = addVerb(
    program,
    'devices',
    "list, rename or revoke a server's devices",
    from.access('devices'),
    examples('holdfast devices', 'holdfast devices revoke 7b1d'),
  ).option(...JSON_FLAG)
  addVerb(devices, 'list', 'list them', from.access('devices'), examples('holdfast devices list --json')).option(
    ...JSON_FLAG,
  )
  addVerb(
    devices,
    'rename <ID> <NAME>',
    'give one a new name',
    from.access('renameDevice'),
    examples('holdfast devices rename 7b1d "Work laptop"'),
  ).option(...JSON_FLAG)
  addVerb(
    devices,
    'revoke <ID>',
    'lock one out, by its name or the start of its id',
    from.access('revoke'),
    examples('holdfast devices revoke 7b1d'),
  ).option(...JSON_FLAG)
}

function addStart(program: Command) {
  addVerb(
    program,
    'start',
    'run the server in the background',
    from.new('start'),
    'Its log is server.log in the data folder, and its settings are in settings.json there.',
  )
}

/** The commands that work through the client library. */
export function addClientCommands(program: Command) {
  addChat(program.commandsGroup('Chat:'))
  addSessions(program.commandsGroup('Sessions:'))
  addHistory(program.commandsGroup('History:'))
  addHandOff(program.commandsGroup("With the agent's own program:"))
  addMachines(program.commandsGroup('Machines:'))
  addStart(program.commandsGroup('The server:'))
}
