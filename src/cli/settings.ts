import envPaths from 'env-paths'
import { existsSync, statfsSync } from 'node:fs'
import { rename, writeFile } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { DEFAULTS } from '../../schemas/limits.ts'
import { readEditedJson } from './settings-file.ts'

interface ServerSetting<Value> {
  /** The name of its value in `--help`. A setting without one is a switch. */
  takes?: string
  about: string
  fallback?: Value
  /** As a variable, it has one value to a line. */
  repeats?: true
  /** Only `service install` has it as a flag. */
  serviceOnly?: true
  /** No message repeats its value. */
  secret?: true
  /** Throws, saying what a right value is. */
  read(value: unknown): Value
}

function expect(what: string): never {
  throw new Error(what)
}

const text = (value: unknown) => (typeof value === 'string' && value ? value : expect('some text'))

const number =
  (least: number, most = Number.MAX_SAFE_INTEGER, digits = /^\d+$/) =>
  (value: unknown) =>
    digits.test(String(value)) && Number(value) >= least && Number(value) <= most
      ? Number(value)
      : expect(`a number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ' up'}`)

const texts = (value: unknown) => (Array.isArray(value) ? value : text(value).split(/\r?\n/).filter(Boolean)).map(text)

const variableNames = (value: unknown) =>
  texts(value).map((name) => (/^[a-z_]\w*$/i.test(name) ? name : expect("a variable's name, with no value")))

const onOrOff = (value: unknown) =>
  /^(true|false|1|0)$/.test(String(value)) ? /^(true|1)$/.test(String(value)) : expect('true or false')

const databaseUrl = (value: unknown) =>
  /^postgres(ql)?:\/\/[^#]*$/.test(text(value)) &&
  URL.canParse(text(value)) &&
  !new URL(text(value)).pathname.includes('@')
    ? text(value)
    : expect(
        'a URL such as postgres://USER:PASSWORD@HOST/DATABASE, with any of / ? # % in the password percent-encoded',
      )

const machineName = (value: unknown) =>
  /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._ -]{0,62}$/u.test(text(value))
    ? text(value)
    : expect('a name of up to 63 letters, digits, dots, dashes and spaces')

const LOG_LEVELS = ['silent', 'error', 'warn', 'info', 'debug']

/** Each is a flag of `serve`, a HOLDFAST_* variable and a key of settings.json, in that order of precedence. */
export const SETTINGS = {
  port: { takes: 'N', about: 'the port to listen on; 0 picks a free one', fallback: 4653, read: number(0, 65_535) },
  host: { takes: 'H', about: 'the address to listen on', fallback: '127.0.0.1', read: text },
  publicUrl: { takes: 'URL', about: 'the address of your proxy, with its sub-path if it has one', read: text },
  previewUrl: { takes: 'URL', about: "your proxy's second address, for previews of dev servers", read: text },
  previewPort: { takes: 'N', about: 'the port that --preview-url leads to', read: number(1, 65_535) },
  trustProxy: {
    takes: 'ADDRESSES',
    about: "proxies whose X-Forwarded-For is logged as the client's address",
    read: text,
  },
  database: { takes: 'URL', about: 'join the fleet in this PostgreSQL database', secret: true, read: databaseUrl },
  machineName: { takes: 'NAME', about: "this machine's name; at first, its host name", read: machineName },
  agent: { takes: 'NAME=COMMAND', about: 'add an ACP agent; can be repeated', repeats: true, read: texts },
  terminal: { about: 'offer a shell in each session. What is typed there is in no transcript', read: onOrOff },
  notifyUrl: { takes: 'URL', about: 'also post notifications to this ntfy topic or webhook', read: text },
  notifyText: { about: 'put conversation text in what is posted to --notify-url', read: onOrOff },
  claudePath: { takes: 'FILE', about: 'a Claude Code program to run instead of the bundled one', read: text },
  ringEvents: {
    takes: 'N',
    about: 'the most events that an attach replays',
    fallback: DEFAULTS.ringEvents,
    read: number(1),
  },
  ringBytes: {
    takes: 'N',
    about: 'the most bytes that an attach replays',
    fallback: DEFAULTS.ringBytes,
    read: number(1),
  },
  idleSeconds: {
    takes: 'N',
    about: 'how long an unused session keeps its agent',
    fallback: DEFAULTS.idleSeconds,
    read: number(0, 2_000_000, /^\d+(\.\d+)?$/),
  },
  maxAgents: {
    takes: 'N',
    about: 'past this many agents, idle ones are released',
    fallback: DEFAULTS.maxAgents,
    read: number(1),
  },
  logLevel: {
    takes: 'LEVEL',
    about: LOG_LEVELS.join(', '),
    fallback: 'warn',
    read: (value) => LOG_LEVELS.find((level) => level === value) ?? expect(`one of ${LOG_LEVELS.join(', ')}`),
  },
  passEnv: {
    takes: 'NAME',
    about: 'also give the service this variable of your shell; can be repeated',
    repeats: true,
    serviceOnly: true,
    read: variableNames,
  },
} satisfies Record<string, ServerSetting<unknown>>

type Table = typeof SETTINGS
export type Settings = { data: string } & {
  [Key in keyof Table]: ReturnType<Table[Key]['read']> | (Table[Key] extends { fallback: unknown } ? never : undefined)
}
export type Flags = { data?: string } & Partial<Record<keyof Table, unknown>>

export const flagOf = (key: string) => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`
export const variableOf = (key: string) => `HOLDFAST_${key.replace(/[A-Z]/g, '_$&').toUpperCase()}`
const fileIn = (data: string) => join(data, 'settings.json')

const PROCFS = 0x9fa0

/** The absolute path of a folder to keep files in. Under /proc, Node would try for ever to make it. */
export function storageFolder(path: string) {
  let existing = resolve(path)
  while (!existsSync(existing) && existing !== dirname(existing)) existing = dirname(existing)
  if (process.platform === 'linux' && statfsSync(existing).type === PROCFS) {
    throw new Error(`${resolve(path)} cannot hold files. Choose a folder on a disk.`)
  }
  return resolve(path)
}

export const dataFolder = ({ data }: Flags) =>
  storageFolder(data ?? (process.env.HOLDFAST_DATA || envPaths('holdfast', { suffix: '' }).data))

function readFile(file: string): Record<string, unknown> {
  if (!existsSync(file)) return {}
  try {
    const saved = readEditedJson(file)
    if (typeof saved !== 'object' || !saved || Array.isArray(saved)) expect('it must hold one JSON object')
    const unknown = Object.keys(saved).find((key) => !Object.hasOwn(SETTINGS, key))
    if (unknown) expect(`"${unknown}" is no setting. These are: ${Object.keys(SETTINGS).join(', ')}`)
    return { ...saved }
  } catch (error) {
    // The parser quotes the text around a mistake, which may be a password.
    const cause = (error as Error).message.replace(/, (\.\.\.)?".*is not valid JSON/s, '')
    throw new Error(`Cannot use ${file}: ${cause}.`)
  }
}

export function loadSettings(flags: Flags): Settings {
  const data = dataFolder(flags)
  const saved = readFile(fileIn(data))
  const values = Object.entries<ServerSetting<unknown>>(SETTINGS).map(([key, setting]) => {
    const sources = [
      { name: flagOf(key), value: flags[key as keyof Table] },
      { name: variableOf(key), value: process.env[variableOf(key)] || undefined },
      { name: `"${key}" in ${fileIn(data)}`, value: saved[key] },
    ]
    const source = sources.find(({ value }) => value !== undefined)
    try {
      return [key, source ? setting.read(source.value) : setting.fallback]
    } catch (error) {
      const given = setting.secret ? '' : `, not ${JSON.stringify(source?.value)}`
      throw new Error(`${source?.name} must be ${(error as Error).message}${given}.`)
    }
  })
  return { data, ...Object.fromEntries(values) }
}

/** The database that a folder's own settings name, whatever flags and variables say. */
export function savedDatabase(data: string) {
  const { database } = readFile(fileIn(data))
  return database === undefined ? undefined : databaseUrl(database)
}

export async function saveSettings(data: string, changes: Partial<Omit<Settings, 'data'>>) {
  const file = fileIn(data)
  await writeFile(`${file}.new`, `${JSON.stringify({ ...readFile(file), ...changes }, null, 2)}\n`, {
    mode: 0o600,
    flush: true,
  })
  await rename(`${file}.new`, file)
}
