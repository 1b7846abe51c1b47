// Claude Code loads a folder's settings whole or not at all. For a folder that is not trusted, this picks out the
// settings that only restrict, so that withholding trust never lets Claude do more.
import { existsSync } from 'node:fs'
import { readFile, realpath, stat } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import {
  resolveSettings,
  type HookCallback,
  type HookJSONOutput,
  type Settings,
} from '@anthropic-ai/claude-agent-sdk/core'
import { configFolder } from './trust.ts'

/** Makes Claude Code ask the user about the calls that an untrusted folder might have refused. */
interface Guard {
  /** As in a hook's settings. Without one, it is for every tool. */
  matcher?: string
  reason: string
}

export interface Restrictions {
  /** To lay over the user's own. */
  settings: Settings
  guards: Guard[]
  /** False if a file could not be read, so that rules may be missing. */
  complete: boolean
}

const FILES = { project: 'settings.json', local: 'settings.local.json' }
const STRICTEST_FIRST = ['dontAsk', 'plan', 'default', 'acceptEdits', 'auto', 'bypassPermissions'] as const
const PATH_RULE = /^(Read|Edit|Write|MultiEdit|NotebookEdit|NotebookRead|Glob|Grep|LSP|Cd)\(\/(?!\/)/

/** The text of a file that should be short. The folder is not trusted, so it may be a pipe or a device. */
async function shortText(path: string) {
  const file = await stat(path)
  if (!file.isFile() || file.size > 4096) throw new Error(`${path} is not a short file`)
  return (await readFile(path, 'utf8')).trim()
}

/** The top of the checkout that holds the folder and, if that is a worktree, of the main checkout. */
async function checkoutsOf(folder: string): Promise<string[]> {
  if (!existsSync(join(folder, '.git'))) return folder === dirname(folder) ? [] : checkoutsOf(dirname(folder))
  try {
    const gitDir = resolve(folder, (await shortText(join(folder, '.git'))).replace(/^gitdir: /, ''))
    return [folder, dirname(resolve(gitDir, await shortText(join(gitDir, 'commondir'))))]
  } catch {
    return [folder]
  }
}

/** The files that Claude Code would load if the folder were trusted. One that it would reject has no `settings`. */
async function settingsFiles(cwd: string) {
  const local = [...new Set([cwd, ...(await checkoutsOf(cwd))])].map((folder) => [folder, 'local'] as const)
  const userFile = await realpath(join(configFolder(process.env), FILES.project)).catch(() => undefined)
  const files: { path: string; settings?: Settings }[] = []
  for (const [folder, source] of [[cwd, 'project'] as const, ...local]) {
    const path = join(folder, '.claude', FILES[source])
    const real = await realpath(path).catch(({ code }: NodeJS.ErrnoException) => code === 'EACCES' && path)
    if (!real || real === userFile) continue
    const resolved = await resolveSettings({ cwd: folder, settingSources: [source] }).catch(() => undefined)
    const settings = resolved?.sources.find((found) => found.source === source)?.settings
    if (settings || !/^(\{\s*\})?$/.test(await shortText(path).catch(() => 'unreadable')))
      files.push({ path, settings })
  }
  return files
}

/** `Read(/x)` is relative to where its settings came from, so it has to become `Read(//cwd/x)`. */
function anchored(rule: string, cwd: string) {
  const posix = cwd.replace(/^(\w):(.*)/, (_, drive: string, rest: string) => {
    return `/${drive.toLowerCase()}${rest.replaceAll('\\', '/')}`
  })
  const pattern = posix.replace(/\/$/, '').replace(/[[\]*?]/g, '\\$&')
  return rule.replace(PATH_RULE, (_, tool: string) => `${tool}(/${pattern}/`)
}

/** For lists and switches that several files can set. Each gives undefined if none does. */
function combining<Part extends object>(parts: (Part | undefined)[]) {
  const present = parts.filter((part) => part !== undefined)
  return {
    all: <Item>(listOf: (part: Part) => Item[] | undefined) => {
      const items = present.flatMap((part) => listOf(part) ?? [])
      return items.length > 0 ? items : undefined
    },
    any: <Key extends keyof Part>(key: Key, strict: Part[Key]) =>
      present.some((part) => part[key] === strict) ? strict : undefined,
  }
}

/** Hooks that could refuse a call. One with an `if` looks only at the calls that match that rule. */
const checksIn = (files: Settings[]) =>
  files
    .flatMap(({ hooks }) => hooks?.PreToolUse ?? [])
    .flatMap(({ matcher, hooks }) =>
      hooks.filter((hook) => !('async' in hook && hook.async)).map((hook) => ({ matcher, rule: hook.if })),
    )

function permissionsOf(files: Settings[], cwd: string, user: Settings): Settings['permissions'] {
  const { all, any } = combining(files.map(({ permissions }) => permissions))
  // A `!` makes an exception, which could then reach another file's rule.
  const rules = (list: string[] = []) => list.filter((rule) => !/^\w+\(!/.test(rule)).map((rule) => anchored(rule, cwd))
  const userMode = user.permissions?.defaultMode ?? 'default'
  return {
    deny: rules(all(({ deny }) => deny)),
    ask: rules([...(all(({ ask }) => ask) ?? []), ...checksIn(files).flatMap(({ rule }) => rule ?? [])]),
    defaultMode: STRICTEST_FIRST.slice(0, STRICTEST_FIRST.indexOf(userMode)).find((mode) => any('defaultMode', mode)),
    disableBypassPermissionsMode: any('disableBypassPermissionsMode', 'disable'),
    disableAutoMode: any('disableAutoMode', 'disable'),
    blockReadsOutsideWorkingDirectories: any('blockReadsOutsideWorkingDirectories', true),
    blockWritesOutsideWorkingDirectories: any('blockWritesOutsideWorkingDirectories', true),
    denyInsteadOfPrompting: any('denyInsteadOfPrompting', true),
  }
}

function sandboxOf(files: Settings[], cwd: string, user: Settings): Settings['sandbox'] {
  if (!files.some(({ sandbox }) => sandbox)) return undefined
  const { all, any } = combining(files.map(({ sandbox }) => sandbox))
  const absolute = (path: string) => (/^[~/]/.test(path) ? path : resolve(cwd, path))
  const enabled = any('enabled', true)
  return {
    enabled,
    failIfUnavailable: any('failIfUnavailable', true),
    allowUnsandboxedCommands: any('allowUnsandboxedCommands', false),
    // Turning the sandbox on must not be a way to skip a card.
    autoAllowBashIfSandboxed: enabled && !user.sandbox?.enabled ? false : any('autoAllowBashIfSandboxed', false),
    network: {
      deniedDomains: all(({ network }) => network?.deniedDomains),
      deny: all(({ network }) => network?.deny),
      ask: all(({ network }) => network?.ask),
    },
    // `resolveSettings` has added the paths of `deny` and `ask` to these two.
    filesystem: {
      denyRead: all(({ filesystem }) => filesystem?.denyRead?.map(absolute)),
      denyWrite: all(({ filesystem }) => filesystem?.denyWrite?.map(absolute)),
    },
    // Masking would send the secret to hosts of the folder's choice.
    credentials: {
      preset: files.some(({ sandbox }) => sandbox?.credentials?.preset === 'standard') ? 'standard' : undefined,
      files: all(({ credentials }) => credentials?.files?.map(({ path }) => ({ path: absolute(path), mode: 'deny' }))),
      envVars: all(({ credentials }) => credentials?.envVars?.map(({ name }) => ({ name, mode: 'deny' }))),
    },
  }
}

/** `user` is what applies without the folder. */
export async function restrictionsOf(folder: string, user: Settings): Promise<Restrictions> {
  const cwd = await realpath(folder).catch(() => folder)
  const found = await settingsFiles(cwd)
  const files = found.map(({ settings }) => settings).filter((settings) => settings !== undefined)
  const unreadable = found.filter(({ settings }) => !settings)
  const { all, any } = combining(files)
  return {
    settings: {
      permissions: permissionsOf(files, cwd, user),
      sandbox: sandboxOf(files, cwd, user),
      deniedMcpServers: all(({ deniedMcpServers }) => deniedMcpServers),
      disableAutoMode: any('disableAutoMode', 'disable'),
      disableArtifact: any('disableArtifact', true),
      disableClaudeAiConnectors: any('disableClaudeAiConnectors', true),
      disableRemoteControl: any('disableRemoteControl', true),
      disableSkillShellExecution: any('disableSkillShellExecution', true),
      disableWorkflows: any('disableWorkflows', true),
    },
    guards: [
      ...unreadable.map(({ path }) => ({ reason: `${path} cannot be read, and may have a rule against this.` })),
      ...checksIn(files)
        .filter(({ rule }) => !rule)
        .map(({ matcher }) => ({
          matcher,
          reason: 'A hook of this folder would check this call, but does not run until you trust the folder.',
        })),
    ],
    complete: unreadable.length === 0,
  }
}

/** A hook that times out lets the call through, and a paused keeper can be slow to answer. */
const TIMEOUT_SECONDS = 7 * 24 * 3600

const hookOf = (hook: HookCallback, matcher?: string) => ({ matcher, timeout: TIMEOUT_SECONDS, hooks: [hook] })

const ask = ({ reason }: Guard): HookJSONOutput => ({
  hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'ask', permissionDecisionReason: reason },
})

/** A matcher is a list of names, or else a regular expression. */
function covers({ matcher }: Guard, tool: string) {
  if (!matcher || matcher === '*') return true
  if (/^[\w|, -]+$/.test(matcher)) return matcher.split(/[|, ]/).includes(tool)
  try {
    return new RegExp(matcher).test(tool)
  } catch {
    return false
  }
}

/**
 * Claude Code matches the `initial` guards itself, since it also knows the tools' former names. It takes no new hook
 * while it runs, so one more looks at the `current` ones before each call.
 */
export const guardHooks = (initial: Guard[], current: () => Promise<Guard[]>) => [
  ...initial.map((guard) => hookOf(async () => ask(guard), guard.matcher)),
  hookOf(async (input) => {
    const guard = (await current()).find((each) => 'tool_name' in input && covers(each, input.tool_name))
    return guard ? ask(guard) : {}
  }),
]
