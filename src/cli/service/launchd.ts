import { rmSync } from 'node:fs'
import { homedir, userInfo } from 'node:os'
import { join } from 'node:path'
import { run, succeeds, writePrivate, type Manager, type Service } from './manager.ts'

const LABEL = 'holdfast'
const plistFile = () => join(homedir(), 'Library', 'LaunchAgents', `${LABEL}.plist`)
/** Only a job of the desktop's session may use the keychain, where Claude Code keeps its login. */
const DESKTOP = {
  kind: 'gui',
  sessionType: 'Aqua',
  note: 'It runs while you are logged in, with the screen locked too.',
}
/** For a Mac that is reached only over SSH, which has no desktop session. */
const BACKGROUND = {
  kind: 'user',
  sessionType: 'Background',
  note: "Nobody is logged in at the desktop, so it may be refused the keychain, which has Claude Code's login. If so, log in there or set ANTHROPIC_API_KEY, and run this again.",
}
type Domain = typeof DESKTOP

const nameOf = ({ kind }: Domain) => `${kind}/${userInfo().uid}`
const bestDomain = () => (succeeds('launchctl', 'print', nameOf(DESKTOP)) ? DESKTOP : BACKGROUND)
const logOf = ({ data }: Service) => join(data, 'server.log')

type Value = string | boolean | Value[] | { [key: string]: Value }

const escaped = (text: string) => text.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`)

function xml(value: Value): string {
  if (typeof value === 'string') return `<string>${escaped(value)}</string>`
  if (typeof value === 'boolean') return `<${value}/>`
  if (Array.isArray(value)) return `<array>${value.map(xml).join('')}</array>`
  const entries = Object.entries(value).map(([key, each]) => `<key>${escaped(key)}</key>${xml(each)}\n`)
  return `<dict>\n${entries.join('')}</dict>`
}

function plistFor(service: Service, { sessionType }: Domain) {
  const job = {
    Label: LABEL,
    ProgramArguments: service.command,
    // XML cannot hold control characters, which some pagers' variables have.
    EnvironmentVariables: Object.fromEntries(
      Object.entries(service.env).filter(([, value]) => !/[^\P{Cc}\s]/u.test(value)),
    ),
    LimitLoadToSessionType: sessionType,
    ProcessType: 'Interactive',
    RunAtLoad: true,
    KeepAlive: { SuccessfulExit: false },
    AbandonProcessGroup: true,
    StandardOutPath: logOf(service),
    StandardErrorPath: logOf(service),
  }
  return `<?xml version="1.0" encoding="UTF-8"?>\n<plist version="1.0">${xml(job)}</plist>\n`
}

function unload() {
  for (const domain of [DESKTOP, BACKGROUND]) succeeds('launchctl', 'bootout', `${nameOf(domain)}/${LABEL}`)
}

export const launchd: Manager = {
  check: () => run('launchctl', 'print', nameOf(bestDomain())),

  install(service) {
    const domain = bestDomain()
    writePrivate(plistFile(), plistFor(service, domain))
    unload()
    run('launchctl', 'bootstrap', nameOf(domain), plistFile())
    return [`The agent is ${plistFile()}`, `Its log is ${logOf(service)}`, domain.note]
  },

  uninstall() {
    unload()
    rmSync(plistFile(), { force: true })
  },
}
