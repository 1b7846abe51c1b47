import { basename, resolve } from 'node:path'
import { split } from 'shlex'
import which from 'which'
import type { AgentDefinition, Checked } from '../adapter.ts'
import { KNOWN, type Setup } from './known.ts'
import { knownAgentIn, splitVariables } from './launchers.ts'

export interface AcpOptions extends Setup {
  label: string
  command: [string, ...string[]]
  /** Variables that the user has set for this agent alone. */
  variables?: Record<string, string>
}

const NAME = /^[a-z\d][\w.-]{0,63}$/i

/** Its login is not tried: that would leave an empty session in the agent's own list. */
async function checkProgram({ command: [program], install, variables }: AcpOptions): Promise<Checked> {
  const found = await which(program, { path: variables?.PATH, nothrow: true })
  if (found) return { works: true, text: `It is ${found}. Its login shows at the first message.` }
  return {
    works: false,
    problem: 'missing',
    text: `${program} is not on the PATH. ${install ? `Run: ${install}` : 'Check --agent.'}`,
  }
}

function define(name: string, description: string, options: AcpOptions): AgentDefinition {
  const { label, askingMode, trust, folderSettings, unlisted } = options
  return {
    name,
    label,
    description,
    options,
    adapter: import.meta.resolve('#src/agents/acp/adapter.js'),
    startsEarly: true,
    outside: unlisted ? undefined : import.meta.resolve('#src/agents/acp/outside.js'),
    handBack: options.resume && !unlisted ? true : undefined,
    ownTrust: trust || folderSettings ? undefined : true,
    controls: { steer: false, modes: askingMode ? [askingMode] : [], models: [], commands: [] },
    check: () => checkProgram(options),
  }
}

const asksFirst = (label: string) => `${label}, with the login that it has on this machine, set to ask before it acts.`

function parseCommand(command: string, refuse: (why: string) => never) {
  try {
    // On Windows a backslash is part of a path, and escapes nothing.
    const words = split(process.platform === 'win32' ? command.replaceAll('\\', '\\\\') : command)
    return { ...splitVariables(words), known: knownAgentIn(words) }
  } catch {
    return refuse('its command has a quote that is not closed, or ends in a backslash')
  }
}

function fromFlag(flag: string, taken: Set<string>): AgentDefinition {
  // The command is never repeated, here or to a client, because it can hold a key.
  const [, name, command] = /^([^=\s]*)=(.*)$/s.exec(flag) ?? []
  if (name === undefined || command === undefined) {
    throw new Error(`--agent takes NAME=COMMAND, as in --agent goose='goose acp'.`)
  }
  function refuse(why: string): never {
    throw new Error(`Cannot add the agent ${JSON.stringify(name)} (--agent): ${why}.`)
  }
  if (!NAME.test(name)) refuse('a name is a letter or digit, then up to 63 more of those or of . _ -')
  if (taken.has(name)) refuse('that name is taken')
  taken.add(name)
  const { words, variables, known } = parseCommand(command, refuse)
  const [word, ...args] = words
  if (!word) refuse('its command is empty')
  if (/^\w+=/.test(word)) refuse('no shell runs its command, so set a variable with `env VARIABLE=value program`')

  // Left relative, a path would be looked up in each session's folder.
  const program = basename(word) === word ? word : resolve(word)
  const description = known
    ? asksFirst(known.label)
    : 'An ACP agent. Its own settings decide whether it asks before it acts.'
  return define(name, description, {
    ...known,
    label: known?.name === name ? known.label : name,
    command: [program, ...args],
    variables,
  })
}

async function ifInstalled(known: (typeof KNOWN)[number], env: NodeJS.ProcessEnv): Promise<AgentDefinition[]> {
  const { name, label, command, install } = known
  const has = (program: string) => which(program, { path: env.PATH, nothrow: true })
  if (await has(command[0])) return [define(name, asksFirst(label), known)]
  // The program is looked up again at each start, so this entry works as soon as the adapter is there.
  if (await has(name)) return [define(name, `Needs its adapter. On this machine, run:\n${install}`, known)]
  return []
}

/** The known agents that are installed, then those given as NAME=COMMAND, which can replace them. */
export async function acpAgents(flags: string[], env: NodeJS.ProcessEnv, builtIn: string[]) {
  const taken = new Set(builtIn)
  const added = flags.map((flag) => fromFlag(flag, taken))
  const found = await Promise.all(KNOWN.filter(({ name }) => !taken.has(name)).map((each) => ifInstalled(each, env)))
  return [...found.flat(), ...added]
}
