import { rmSync } from 'node:fs'
import { homedir, userInfo } from 'node:os'
import { join } from 'node:path'
import { run, succeeds, writePrivate, type Manager, type Service } from './manager.ts'

const UNIT = 'holdfast.service'
const folder = () => join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user')
const unitFile = () => join(folder(), UNIT)
const envFile = () => join(folder(), 'holdfast.env')
const systemctl = (...args: string[]) => run('systemctl', '--user', ...args)

const withoutSpecifiers = (text: string) => text.replaceAll('%', '%%')
const argument = (word: string) => withoutSpecifiers(JSON.stringify(word)).replaceAll('$', '$$$$')
const assignment = ([name, value]: [string, string]) => `${name}="${value.replace(/["\\`$]/g, '\\$&')}"\n`

const unitFor = ({ command }: Service) => `[Unit]
Description=Holdfast

[Service]
ExecStart=${command.map(argument).join(' ')}
EnvironmentFile=${withoutSpecifiers(envFile())}
Restart=on-failure
RestartSec=2
# Agents outlive a restart, and one that runs out of memory does not take the server with it.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
`

export const systemd: Manager = {
  check() {
    if (succeeds('systemctl', '--user', 'show-environment')) return
    throw new Error(
      'This login has no systemd user manager. Log in directly rather than by su or sudo, or run `holdfast serve` under your own supervisor.',
    )
  },

  install(service) {
    writePrivate(envFile(), Object.entries(service.env).map(assignment).join(''))
    writePrivate(unitFile(), unitFor(service))
    systemctl('daemon-reload')
    systemctl('enable', UNIT)
    systemctl('restart', UNIT)
    const notes = [`The unit is ${unitFile()}`, 'Its log: journalctl --user -u holdfast']
    if (succeeds('loginctl', '--no-ask-password', 'enable-linger')) return notes
    return [
      ...notes,
      `It will stop when you log out, until you run: sudo loginctl enable-linger ${userInfo().username}`,
    ]
  },

  uninstall() {
    succeeds('systemctl', '--user', 'disable', '--now', UNIT)
    for (const file of [unitFile(), envFile()]) rmSync(file, { force: true })
    systemctl('daemon-reload')
  },
}
