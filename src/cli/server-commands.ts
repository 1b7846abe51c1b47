import { Option, type Command } from 'commander'
import { flagOf, SETTINGS, type Flags } from './settings.ts'

export const withData = (command: Command) => command.option('--data <DIR>', "the server's data folder")

function withSettings(command: Command) {
  withData(command)
  for (const [key, setting] of Object.entries(SETTINGS)) {
    if ('serviceOnly' in setting && command.name() === 'serve') continue
    const about = 'fallback' in setting ? `${setting.about} (default: ${setting.fallback})` : setting.about
    const option = new Option('takes' in setting ? `${flagOf(key)} <${setting.takes}>` : flagOf(key), about)
    if ('repeats' in setting) option.argParser((value, earlier: string[] | undefined) => [...(earlier ?? []), value])
    command.addOption(option)
  }
  return command
}

/** The commands that run a server or work on its data folder. Each loads its code only when it is used. */
export function addServerCommands(program: Command) {
  program.commandsGroup('The server:')

  withSettings(program.command('serve'))
    .description('run the server')
    .addHelpText(
      'after',
      `
Each flag is also a variable, such as HOLDFAST_PUBLIC_URL, and a key of settings.json
in the data folder, such as "publicUrl".

Examples:
  holdfast serve
  holdfast serve --public-url https://laptop.example.com/holdfast`,
    )
    .action(async (flags: Flags) => {
      await (await import('./serve.ts')).serve(flags)
    })

  withData(program.command('stop'))
    .description('end the server, and every agent and shell')
    .option('--keep-agents', 'end only the server; turns run on until it is back')
    .action(async (flags: Flags) => (await import('./stop.ts')).stop(flags))

  withData(program.command('pair'))
    .description('print a link and a code with which a browser or a phone can pair')
    .option('--origin <URL>', 'for adding this server to the app of another, which is at that address')
    .option('--json', 'print JSON')
    .action(async (flags: Flags) => (await import('./pair.ts')).pair(flags))

  const token = program.command('token').description('make tokens for programs')
  withData(token.command('create <NAME>'))
    .description('print a new bearer token')
    .addOption(
      new Option('--scope <SCOPE>', 'what it may do: everything, read sessions, or read /metrics')
        .choices(['full', 'read', 'metrics'])
        .default('full'),
    )
    .addHelpText('after', '\nExample:\n  TOKEN=$(holdfast token create dashboard --scope read)')
    .action(async (name: string, flags: Flags) => (await import('./pair.ts')).tokenCreate(name, flags))

  const fleet = program.command('fleet').description("list the fleet's members, or forget one")
  withData(fleet.command('list', { isDefault: true }))
    .description('list the members, and how far behind the copy of each is')
    .option('--json', 'print JSON')
    .action(async (flags: Flags) => (await import('./fleet.ts')).list(flags))
  withData(fleet.command('forget <NAME>'))
    .description('forget a member that is gone, and delete the copies of its sessions')
    .option('-y, --yes', 'do not ask')
    .action(async (name: string, flags: Flags) => (await import('./fleet.ts')).forget(name, flags))

  withData(program.command('doctor'))
    .description('check the agents, their logins, the data folder and the public URL')
    .option('--json', 'print JSON')
    .action(async (flags: Flags) => (await import('./doctor.ts')).doctor(flags))

  const service = program.command('service').description('run the server under systemd or launchd')
  withSettings(service.command('install'))
    .description('install or restart the service, with the variables that agents need; flags are saved as settings')
    .addHelpText(
      'after',
      '\nExample:\n  holdfast service install --public-url https://laptop.example.com --pass-env GH_TOKEN',
    )
    .action(async (flags: Flags) => (await import('./service/index.ts')).install(flags))
  service
    .command('uninstall')
    .description('stop and remove the service')
    .action(async () => (await import('./service/index.ts')).uninstall())

  withData(program.command('backup <FOLDER>'))
    .description('copy sessions, pairings and settings to a new folder; the server may be running')
    .addHelpText('after', '\nExample:\n  holdfast backup ~/backups/holdfast-$(date +%F)')
    .action(async (folder: string, flags: Flags) => (await import('./backup.ts')).backup(folder, flags))

  withData(program.command('restore <FOLDER>'))
    .description('put a backup in place, and keep what was there; stop the server first')
    .action(async (folder: string, flags: Flags) => (await import('./backup.ts')).restore(folder, flags))

  withData(program.command('repair'))
    .description('save all that can be read of a damaged database, and name the rest; stop the server first')
    .action(async (flags: Flags) => (await import('./backup.ts')).repair(flags))
}
