import { rmSync } from 'node:fs'
import { homedir, userInfo } from 'node:os'
import { join } from 'node:path'
import { run, succeeds, writePrivate, type Manager, type Service } from './manager.ts'

const LABEL = 'holdfast'
const plistFile = () => join(homedir(), 'Library', 'LaunchAgents', `${LABEL}.plist`)
/** Unlike the `gui` domain, this one outlives a logout. */
const domain = () => `user/${userInfo().uid}`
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

function plistFor(service: Service) {
  const job = {
    Label: LABEL,
    ProgramArguments: service.command,
    // XML cannot hold control characters, which some pagers' variables have.
    EnvironmentVariables: Object.fromEntries(
      Object.entries(service.env).filter(([, value]) => !/[^\P{Cc}\s]/u.test(value)),
    ),
    LimitLoadToSessionType: 'Background',
    ProcessType: 'Interactive',
    RunAtLoad: true,
    KeepAlive: { SuccessfulExit: false },
    AbandonProcessGroup: true,
    StandardOutPath: logOf(service),
    StandardErrorPath: logOf(service),
  }
  return `<?xml version="1.0" encoding="UTF-8"?>\n<plist version="1.0">${xml(job)}</plist>\n`
}

const unload = () => succeeds('launchctl', 'bootout', `${domain()}/${LABEL}`)

export const launchd: Manager = {
  check: () => run('launchctl', 'print', domain()),

  install(service) {
    writePrivate(plistFile(), plistFor(service))
    unload()
    run('launchctl', 'bootstrap', domain(), plistFile())
    return [`The agent is ${plistFile()}`, `Its log is ${logOf(service)}`]
  },

  uninstall() {
    unload()
    rmSync(plistFile(), { force: true })
  },
}
