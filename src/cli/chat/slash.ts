// The commands that the chat handles itself. Any other goes to the agent as a message.
import { safeLine } from '../../../lib/safe-text.ts'
import type { BackgroundTask, Choice, Client, Controls, Conversation } from '../../client/index.ts'
import { table } from '../text/layout.ts'

export interface SlashContext {
  client: Client
  chat: Conversation
  /** Prints rows of safe text. */
  say: (rows: string[]) => void
  /** Puts text back in the message box. */
  restore: (text: string) => void
  detach: () => void
}

interface SlashCommand {
  hint?: string
  description: string
  run(context: SlashContext, rest: string): unknown
}

const KEYS = [
  ['Enter', 'send; during a turn, queue'],
  ['Ctrl-S', 'steer: send into the running turn'],
  ['Alt-Enter, Ctrl-J', 'a new line'],
  ['Esc, Ctrl-C', 'stop the turn'],
  ['Tab', 'switch between a request and your message'],
  ['Ctrl-D', 'detach; the session goes on'],
]

const twoColumns = (pairs: string[][]) =>
  table(
    [0, 1].map((at) => ({ heading: '', cell: (pair: string[]) => safeLine(pair[at] ?? '') })),
    pairs,
    Infinity,
  ).slice(1)

const setting =
  (field: 'mode' | 'model' | 'effort'): SlashCommand['run'] =>
  async ({ client, chat, say }, value) => {
    if (value) return chat.configure({ [field]: value })
    const choices: Choice[] = (await client.controls(chat.id))[`${field}s`] ?? []
    const current = chat.view.session?.[field] ?? choices[0]?.id
    if (choices.length === 0) throw new Error(`This agent has offered no ${field}s.`)
    return say(
      twoColumns(choices.map(({ id, label }) => [`/${field} ${id}`, id === current ? `${label} (now)` : label])),
    )
  }

/** The text comes back only once the message is sure not to run, so that it is not sent twice. */
async function takeBack({ client, chat, restore }: SlashContext) {
  const unsent = chat.view.outbox.findLast(({ state, cancelling }) => state !== 'sent' && !cancelling)
  if (unsent) {
    await client.discard(unsent.id)
    return restore(unsent.command.text)
  }
  const waiting = chat.view.session?.waiting?.findLast(({ type }) => type === 'send')
  if (waiting) {
    const { text } = await chat.waitingMessage(waiting.id)
    await chat.cancel(waiting.id)
    return restore(text)
  }
  const queued = chat.view.queue.findLast(({ cancelling }) => !cancelling)?.event
  if (!queued) throw new Error('No message is waiting.')
  const { id, text } = await chat.loadWhole(queued)
  await chat.cancel(id)
  restore(text)
}

function retry({ client, chat }: SlashContext) {
  const refused = chat.view.outbox.filter(({ state }) => state === 'refused')
  if (refused.length === 0) throw new Error('No message was refused.')
  // A second refusal shows beside the message, as the first did.
  for (const { id } of refused) void client.retry(id)
}

function listTasks({ chat, say }: SlashContext) {
  const { tasks = [], background } = chat.view.session ?? {}
  if (tasks.length === 0)
    throw new Error(background ? 'This agent does not name its tasks.' : 'No task runs in the background.')
  say(twoColumns(tasks.map(({ description }, index) => [`/stop ${index + 1}`, description])))
  listedTasks.set(chat, tasks)
}

/** A number means the task that `/tasks` showed under it, even if others have ended since. */
const listedTasks = new WeakMap<Conversation, BackgroundTask[]>()

function stop({ chat }: SlashContext, number: string) {
  if (!number) return chat.interrupt()
  const task = (listedTasks.get(chat) ?? chat.view.session?.tasks)?.[Number(number) - 1]
  if (!task) throw new Error(`There is no task ${number}. /tasks lists them.`)
  return chat.stopTask(task.id)
}

function mcp({ chat, say }: SlashContext, server: string) {
  if (server) return chat.reconnectMcp(server)
  const { mcpServers = [] } = chat.view.session ?? {}
  if (mcpServers.length === 0) throw new Error('The agent reports no MCP server. It does so only while it runs.')
  return say(twoColumns(mcpServers.map(({ name, status, error = '' }) => [`/mcp ${name}`, `${status} ${error}`])))
}

const COMMANDS: Record<string, SlashCommand> = {
  help: {
    description: 'show the keys and commands',
    run: ({ say }) => say(twoColumns([...KEYS, [], ...offers('/')])),
  },
  steer: {
    hint: 'TEXT',
    description: 'send into the running turn',
    run: ({ chat }, text) => chat.send(text, { delivery: 'steer' }),
  },
  cancel: { description: 'take back the last message that waits', run: takeBack },
  retry: { description: 'send refused messages again', run: retry },
  resume: { description: 'let a paused queue run', run: ({ chat }) => chat.resumeQueue() },
  stop: { hint: '[N]', description: 'stop the turn, or only background task N', run: stop },
  tasks: { description: 'list the background tasks', run: listTasks },
  mode: { hint: 'ID', description: 'show or change the permission mode', run: setting('mode') },
  model: { hint: 'ID', description: 'show or change the model', run: setting('model') },
  effort: { hint: 'ID', description: 'show or change how hard the model thinks', run: setting('effort') },
  mcp: { hint: '[NAME]', description: 'list the MCP servers, or reconnect one', run: mcp },
  title: { hint: 'TEXT', description: 'rename the session', run: ({ chat }, title) => chat.configure({ title }) },
  detach: { description: 'leave; the session goes on', run: ({ detach }) => detach() },
}

function offers(typed: string, agents: Controls['commands'] = []) {
  const own = Object.entries(COMMANDS).map(([name, command]) => ({ name, ...command }))
  return [...own, ...agents.filter(({ name }) => !Object.hasOwn(COMMANDS, name))]
    .filter(({ name }) => `/${name}`.startsWith(typed))
    .map(({ name, hint, description }) => [`/${name} ${hint ?? ''}`, description])
}

const isPartialCommand = (typed: string) => typed.startsWith('/') && !/\s/.test(typed)

/** A row for each command that starts as `typed` does. */
export const suggestions = (typed: string, agents?: Controls['commands']) =>
  isPartialCommand(typed) ? twoColumns(offers(typed, agents)) : []

export const completion = (typed: string, agents?: Controls['commands']) =>
  isPartialCommand(typed) ? offers(typed, agents)[0]?.[0]?.replace(/ .*/s, ' ') : undefined

/** How to run `text`, if it is one of these commands. */
export function slashCommand(text: string) {
  const [, name = '', rest = ''] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text) ?? []
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined
  return (
    command &&
    (async (context: SlashContext) => {
      if (command.hint === 'TEXT' && !rest.trim()) throw new Error(`Put the text after it: /${name} TEXT`)
      await command.run(context, rest.trim())
    })
  )
}
