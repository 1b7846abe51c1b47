import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { checkTmux } from '../../plugins/terminal/index.ts'
import { count, date, size } from '../../lib/display/format.ts'
import { safeText } from '../../lib/safe-text.ts'
import { messageOf } from '../../lib/text.ts'
import { inspectData, isLocked, oldCopies, type OldCopy } from '../../plugins/transcript-storage/index.ts'
import type { FleetStatus } from '../../schemas/fleet.ts'
import type { PublicUrlCheck } from '../../schemas/machine.ts'
import type { PreviewSetup } from '../../schemas/previews.ts'
import { catalog } from '../agents/catalog.ts'
import { version } from '../version.ts'
import { hideDatabasePassword } from './database-password.ts'
import { askLocal } from './local-server.ts'
import { print, printJson } from './output.ts'
import { loadSettings, type Flags, type Settings } from './settings.ts'
import { since } from './text/age.ts'
import { dim, green, red, yellow } from './text/style.ts'

/** A `note` is something that works or is not needed, but that the user may want to change. */
interface Finding {
  about: string
  level: 'ok' | 'note' | 'problem'
  text: string
}
type Verdict = Omit<Finding, 'about'>

const LEAST_FREE_BYTES = 200e6
/** A busy member is always a few behind. */
const MOST_EVENTS_BEHIND = 1000
const MAX_NAMED = 10
const ok = (text: string): Verdict => ({ level: 'ok', text })
const remark = (text: string): Verdict => ({ level: 'note', text })
const problem = (text: string): Verdict => ({ level: 'problem', text })

function checkData({ data }: Settings) {
  if (!existsSync(join(data, 'holdfast.db'))) return remark(`${data} has nothing yet. \`holdfast serve\` sets it up.`)
  try {
    for (const path of [data, join(data, 'holdfast.db')]) accessSync(path, constants.R_OK | constants.W_OK)
  } catch {
    return problem(`This user cannot write to ${data}. Run: sudo chown -R "$USER" ${data}`)
  }
  if (process.platform !== 'win32' && statSync(data).mode & 0o077) {
    return problem(`Other users can look into ${data}. Run: chmod 700 ${data}`)
  }
  const { bavail, bsize } = statfsSync(data)
  if (bavail * bsize < LEAST_FREE_BYTES) {
    return problem(`The disk of ${data} is nearly full. Free some room, as with \`holdfast prune --older-than 90d\`.`)
  }
  const { sessions, missingFiles: missing } = inspectData(data)
  if (missing.length === 0) return ok(`${data} has ${count(sessions, 'session')}, and its database is sound.`)
  const named =
    missing.length > MAX_NAMED ? [...missing.slice(0, MAX_NAMED), '`holdfast repair` lists them all.'] : missing
  const advice = 'Copy each back from a backup, or delete the session that its folder is named after:'
  return problem([`${data} lacks ${count(missing.length, 'file')} of its sessions. ${advice}`, ...named].join('\n'))
}

function describeCopy({ path, bytes, expiresAt }: OldCopy) {
  const when = expiresAt > Date.now() ? `on ${date(expiresAt)}` : 'when it next runs'
  return remark(`${path} (${size(bytes)}) may hold deleted sessions. The server removes it ${when}.`)
}

type Server = { version: string; publicUrl?: string; fleet?: object } | undefined

function checkServer({ data }: Settings, server: Server) {
  if (!server && isLocked(data))
    return problem('It has the data folder, but does not answer. If it is not just starting, see its log.')
  if (!server) return remark('It is not running. Start it with `holdfast serve`, or `holdfast service install`.')
  if (server.version === version) return ok(`It is running version ${version}.`)
  return problem(
    `It runs ${server.version}, but ${version} is installed. Run \`holdfast stop --keep-agents\`, then start it.`,
  )
}

async function checkPublicUrl({ data, publicUrl }: Settings, server: Server) {
  const url = server ? server.publicUrl : publicUrl
  if (!url) return remark('None is set. To use a phone, choose "Connect a phone" in the app.')
  if (!server) return remark(`${url} cannot be checked until the server runs.`)
  const check = await askLocal<PublicUrlCheck>(data, 'POST', '/v1/public-url/check', { url })
  if (!check?.verified)
    return remark(`${url} asks for a password, so it cannot be checked from here. Open it in a browser.`)
  if (url.startsWith('https:')) return ok(`${url} leads here, sockets included.`)
  return remark(`${url} leads here, sockets included. Without HTTPS there is no privacy, installing or Web Push.`)
}

async function checkPreviewUrl({ data, previewUrl, previewPort }: Settings, server: Server) {
  const running = server?.version === version ? await askLocal<PreviewSetup>(data, 'GET', '/v1/preview-url') : undefined
  const { url, port } = running ?? { url: previewUrl, port: previewPort }
  if (!url && !port) return remark("None is set. To open a session's dev server on a phone, choose Preview in the app.")
  if (!url || !port) return problem('Previews need both --preview-url and --preview-port.')
  if (!running) return remark(`${url} cannot be checked until the server runs.`)
  const check = await askLocal<PublicUrlCheck>(data, 'POST', '/v1/preview-url/check', {})
  if (check?.verified) return ok(`${url} leads to port ${port}, sockets included.`)
  return problem(`${url} asks for a password, which browsers would send on to whatever is previewed. Remove it.`)
}

async function checkFleet({ data }: Settings, server: Server) {
  if (!server) return remark('It cannot be checked until the server runs.')
  if (!server.fleet) return remark('The running server was started without --database.')
  const status = await askLocal<FleetStatus>(data, 'GET', '/v1/fleet')
  if (!status || status.problem) return problem(status?.problem ?? 'The server has stopped answering.')
  const remarks = status.members.flatMap(({ name, away, seenAt, behind, waiting, version: theirs }) => {
    if (away) return `${name} is away, and was seen ${since(seenAt)}. Waiting for it: ${count(waiting, 'command')}.`
    if (behind > MOST_EVENTS_BEHIND) return `${name} has yet to copy ${count(behind, 'event')}.`
    return theirs === version ? [] : `${name} runs version ${theirs}.`
  })
  const joined = `This is ${status.machine}, in a fleet of ${count(status.members.length, 'member')}.`
  return remarks.length > 0 ? remark([joined, ...remarks].join('\n')) : ok(joined)
}

async function checkTerminalMode({ terminal }: Settings) {
  try {
    return ok(`It is ${await checkTmux(process.env)}.`)
  } catch (error) {
    const text = `${messageOf(error)} Terminal mode needs it: run \`apt install tmux\` or \`brew install tmux\`.`
    return terminal ? problem(text) : remark(text)
  }
}

async function runCheck(about: string, check: () => Verdict | Promise<Verdict>): Promise<Finding> {
  try {
    return { about, ...(await check()) }
  } catch (error) {
    return { about, ...problem(messageOf(error)) }
  }
}

function show(findings: Finding[]) {
  const marks = { ok: green('ok     '), note: yellow('note   '), problem: red('problem') }
  const width = Math.max(...findings.map(({ about }) => about.length))
  for (const { about, level, text } of findings) {
    const said = safeText(text).replaceAll('\n', `\n${' '.repeat(width + 11)}`)
    print(`${marks[level]}  ${safeText(about.padEnd(width))}  ${level === 'ok' ? dim(said) : said}`)
  }
}

export async function doctor({ json, ...flags }: Flags & { json?: boolean }) {
  const settings = hideDatabasePassword(loadSettings(flags))
  const server = await askLocal<Server>(settings.data, 'GET', '/v1/server')
  const agents = (await catalog({ ...settings, env: process.env })).filter(({ check }) => check)
  const copies = await oldCopies(settings.data).catch(() => [])
  const findings = await Promise.all([
    runCheck('Data folder', () => checkData(settings)),
    ...copies.map((copy) => runCheck('Old copy', () => describeCopy(copy))),
    runCheck('Server', () => checkServer(settings, server)),
    ...(settings.database || server?.fleet ? [runCheck('Fleet', () => checkFleet(settings, server))] : []),
    runCheck('Public URL', () => checkPublicUrl(settings, server)),
    runCheck('Preview URL', () => checkPreviewUrl(settings, server)),
    ...agents.map(({ label, check }) =>
      runCheck(label, async () => {
        const { works, text } = await check!()
        return works ? ok(text) : problem(text)
      }),
    ),
    runCheck('tmux', () => checkTerminalMode(settings)),
  ])
  if (json) printJson({ findings })
  else show(findings)
  if (findings.some(({ level }) => level === 'problem')) process.exitCode = 1
}
